kind: Pydantic AI
install: [pip, "pydantic-ai-slim[openai,anthropic,google,mcp,logfire]", starlette]
agents:
  travel: agent.py:travel
  shapes: agent.py:shapes
  strict: agent.py:strict
  forecast: agent.py:forecast
  delegator: agent.py:delegator
  member: agent.py:member
  approval: agent.py:approval
  mcp: agent.py:mcp
  faked: agent.py:faked
  wrapped: agent.py:wrapped
  app: {app: web_app.py:app, request: {path: /chat, json: {text: $input}}, answer: reply}
tests:
  - name: "passes: an output function is a tool"
    agent: agent.py:booker
    input: Book
    responses: [{structured: {city: Seoul}}]
    expect: {executed: [{name: book, result: booked Seoul}]}
  - name: "passes: its mock"
    agent: agent.py:booker
    input: Book
    tool_mocks: {book: {returns: sold out}}
    responses: [{tool_calls: [{name: book, args: {city: Nowhere}}]}]
    expect: {answer: sold out}
  - name: "passes: a function that returns the conversation"
    agent: agent.py:conversation
    turns:
      - {input: Hi, responses: [{tool_calls: [{name: get_weather, args: {city: Seoul}}]}, Fine.], expect: {answer: Fine.}}
      - {input: Thanks, responses: [Welcome.], expect: {answer: Welcome., sent: {prompt: {contains: ["sunny, 23C", Fine.]}}}}
