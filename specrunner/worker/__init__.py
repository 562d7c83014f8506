"""What runs inside a worker process, and the protocol that the main process speaks to it."""
