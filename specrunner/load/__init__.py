"""From files to tests: find, read with positions, fill in, validate."""
