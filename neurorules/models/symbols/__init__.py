"""Models that read symbols in raw inputs, and run a program on them."""
