kind: Pydantic AI
install: [pip, "pydantic-ai-slim[openai,anthropic,google,mcp,logfire]", starlette]
agents:
  travel: agent.py:travel
  shapes: agent.py:shapes
  strict: agent.py:strict
  forecast: agent.py:forecast
  delegator: agent.py:delegator
  member: agent.py:member
  approval: web_app.py:approval
  mcp: agent.py:mcp
  wrapped: agent.py:wrapped
  app: {app: web_app.py:app, request: {path: /chat, json: {text: $input}}, answer: reply}
