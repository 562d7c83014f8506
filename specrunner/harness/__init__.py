"""The agent's world during a test: its script, mocks, network guard and recording."""
