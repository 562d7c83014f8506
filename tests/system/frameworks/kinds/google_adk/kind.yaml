kind: Google ADK
install: [pip, "google-adk[mcp]"]
vars: {hand_off: transfer_to_agent, hand_off_args: {agent_name: travel}, delegate: travel, delegate_args: {request: "Weather?"}}
agents:
  travel: agent.py:travel
  shapes: agent.py:shapes
  strict: agent.py:strict
  forecast: agent.py:forecast
  triage: agent.py:triage
  delegator: agent.py:delegator
  member: agent.py:member
  approval: agent.py:approval
  mcp: agent.py:mcp
  faked: agent.py:faked
  wrapped: agent.py:wrapped
  app: {app: web_app.py:app, request: {path: /chat, json: {text: $input}}, answer: reply}
