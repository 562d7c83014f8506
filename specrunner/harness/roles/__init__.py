"""The judge and the simulated user."""
