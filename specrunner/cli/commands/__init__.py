"""A file for each small command. A large one has a folder: its options, and its work in action.py."""
