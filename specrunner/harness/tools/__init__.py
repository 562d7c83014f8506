"""What happens when the agent runs a tool."""
