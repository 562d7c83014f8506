agent: ../../agents/mcp_client.py:in_one_session
timeout: 120
tests:
  - name: "passes: one tool runs on the server, and the other is mocked"
    tool_mocks: {delete_all: {returns: emptied}}
    input: Go
    responses:
      - tool_calls: [{name: add, args: {a: 1, b: 2}}, {name: delete_all, args: {table: users}}]
      - Done
    expect:
      tool_messages: ["3", emptied]
      executed: [{name: add, args: {a: 1, b: 2}, result: "3"}, delete_all]
      state: {messages.3.content: {$includes: [{type: text, text: emptied}]}}
  - name: "passes: an error on the server is a tool error"
    input: Go
    responses: [{tool_calls: [{name: delete_all, args: {table: users}}]}, Sorry]
    expect: {tool_errors: 1, tool_messages: [{status: error, contains: REAL refusal}]}
  - name: "fails: the script is held to the server's schema"
    description: does not fit add
    agent: ../../agents/mcp_client.py:build
    input: Go
    responses: [{tool_calls: [{name: add, args: {a: 1}}]}]
    expect: {model_calls: 1}
