"""Models that read named concepts in raw inputs, and run sure and gated rules on them."""
