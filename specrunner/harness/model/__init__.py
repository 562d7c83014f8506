"""What answers when the agent calls its model."""
