"""What model providers speak over HTTP: a file for each protocol. `wire.py` answers a request in one of them."""
