"""A graph under other names."""

from graphs import counts, original

renamed = original
counts_again = counts
