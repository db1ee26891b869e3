"""Where a value came from. A run's effects are recorded in order, replayed, and walked backwards."""
