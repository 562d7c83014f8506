"""What answers when the agent makes an HTTP request."""
