"""Puts the running test between HTTP clients and the network: a file for each client, and `routing.py` for all."""
