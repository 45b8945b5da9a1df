"""The functions behind the commands. Each takes a model of any kind, or its path, and never asks which."""
