kind: Python function
agents:
  travel: agent.py:travel
  shapes: agent.py:shapes
  stream: agent.py:stream
  forecast: agent.py:forecast
  member: agent.py:member
  mcp: agent.py:mcp
