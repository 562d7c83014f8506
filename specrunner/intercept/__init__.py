"""Puts the running test between the agent and the network, the environment and threads."""
