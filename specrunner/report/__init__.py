"""Results as people and CI servers read them."""
