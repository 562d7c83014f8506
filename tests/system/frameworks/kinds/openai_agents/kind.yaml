kind: OpenAI Agents SDK
install: [pip, openai-agents, starlette]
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
tests:
  - name: "passes: a function that returns a streamed run"
    agent: agent.py:start_a_stream
    input: Weather?
    responses: [{tool_calls: [{name: get_weather, args: {city: Seoul}}]}, It is sunny.]
    expect: {streamed: It is sunny., executed: [get_weather]}
