kind: Python function
agents:
  travel: agent.py:travel
  shapes: agent.py:shapes
  stream: agent.py:stream
  forecast: agent.py:forecast
  member: agent.py:member
  mcp: agent.py:mcp
tests:
  - name: "passes: Anthropic's tool runner, whose server keeps the conversation"
    agent: tool_runner.py:agent
    input: Book Seoul
    tool_mocks: {book: {returns: sold out}}
    responses: [{tool_calls: [{name: book, args: {city: Seoul}}]}, Sorry.]
    expect:
      answer: Sorry.
      tool_messages: [sold out]
      sent: {call: last, system: {contains: Never guess}, tools: [book], prompt: {contains: [Book Seoul, sold out]}}
