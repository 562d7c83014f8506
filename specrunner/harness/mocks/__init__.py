"""What answers in place of a tool or a service."""
