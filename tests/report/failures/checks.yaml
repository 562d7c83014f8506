# One failing test for each check, named after it. Those that need a real model are in real_models.yaml.
tests:
  - name: error
    use: weather
    expect:
      error: {type: TimeoutError}
  - name: answer
    use: weather
    expect:
      answer: {contains: rain}
  - name: message_count
    use: weather
    expect:
      message_count: {tool: 2}
  - name: messages
    use: weather
    expect:
      messages: [user, tool, tool, assistant]
  - name: tool_messages
    use: weather
    expect:
      tool_messages: ["Seoul: rain"]
  - name: trajectory
    use: weather
    expect:
      trajectory: [get_weather, get_population]
  - name: executed
    use: weather
    expect:
      executed: [{name: get_weather, args: {city: Jeju}}]
  - name: model_calls
    use: weather
    expect:
      model_calls: {max: 1}
  - name: sent
    use: weather
    expect:
      sent: {system: {contains: Be brief}}
  - name: structured
    use: weather
    expect:
      structured: {city: Seoul}
  - name: state
    use: weather
    expect:
      state: {messages.-1.content: It rains.}
  - name: store
    use: weather
    expect:
      store: [{namespace: [users, u1], key: city}]
  - name: interrupt
    use: weather
    expect:
      interrupt: true
  - name: nodes
    use: weather
    expect:
      nodes: [model]
  - name: workflow
    use: weather
    expect:
      workflow: [{step: Look up, tools: [get_weather]}, {step: Count, tools: [get_population]}]
  - name: no_loops
    use: twice
    expect:
      no_loops: {repeats: 2}
  - name: unique
    use: twice
    expect:
      unique: [{tool: get_weather, by: city}]
  - name: turn_count
    use: weather
    expect:
      turn_count: 2
  - name: tool_errors
    use: weather
    expect:
      tool_errors: 1
  - name: tokens
    use: weather
    expect:
      tokens: {max: 999}
  - name: seconds
    use: weather
    expect:
      seconds: {min: 1000}
  - name: python
    use: weather
    expect:
      python: agents.py:is_short
  - name: result
    tool: agents.py:get_weather
    args: {city: Seoul}
    expect:
      result: "Seoul: rain"
  - name: http
    use: flights
    http_mocks: [{url: "*/flights", json: [KE1]}]
    expect:
      http: [{method: GET, url: "*/flights", query: {to: LAX}}]
  - name: files
    use: weather
    files: {report.md: "Seoul: rain"}
    expect:
      files: {report.md: {contains: sunny}}
  - name: streamed
    use: weather
    expect:
      streamed: {not_contains: sunny}
  - name: snapshot
    use: weather
    expect:
      snapshot: true
  - name: retrievals
    agent: agents.py:search
    input: Returns?
    retriever_mocks: [{returns: [{content: Returns take 30 days.}]}]
    expect:
      retrievals: [{query: "Refunds?"}]
  - name: response
    agent: {app: "agents.py:app", request: {path: /chat, json: {text: $input}}, answer: reply}
    input: Hi
    expect:
      response: {json: {reply: Goodbye}}
