kind: CrewAI
install: [pip, "crewai[mcp]", starlette]
vars:
  stock: python3_mcp_server_py_stock
  delegate: delegate_work_to_coworker
  delegate_args: {task: "Weather in Seoul?", context: None, coworker: travel}
agents:
  travel: agent.py:travel
  shapes: agent.py:shapes
  strict: agent.py:strict
  stream: agent.py:stream
  forecast: agent.py:forecast
  delegator: agent.py:delegator
  member: agent.py:member
  mcp: agent.py:mcp
  faked: agent.py:faked
  wrapped: agent.py:wrapped
  app: {app: web_app.py:app, request: {path: /chat, json: {text: $input}}, answer: reply}
