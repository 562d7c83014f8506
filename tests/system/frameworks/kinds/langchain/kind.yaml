kind: LangChain, LangGraph
settings: {memory: server}
vars: {approve: {decisions: [{type: approve}]}, reject: {decisions: [{type: reject}]}}
agents:
  travel: agent.py:travel
  shapes: agent.py:shapes
  strict: agent.py:strict
  forecast: agent.py:forecast
  delegator: agent.py:delegator
  member: agent.py:member
  approval: agent.py:approval
  mcp: agent.py:mcp
  wrapped: agent.py:wrapped
