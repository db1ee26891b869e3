"""Which core takes which tile, and in which order. Schedulers are values, and issue nothing."""
