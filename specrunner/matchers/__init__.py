"""The ways to say what a text, a count, some data or a path must look like."""
