"""Records what each pipe did and when."""
