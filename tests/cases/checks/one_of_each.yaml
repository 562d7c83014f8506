agent: ../../../specs/agents/weather.py:agent
templates:
  two cities:
    input: Seoul and Jeju?
    responses:
      - tool_calls: [{name: get_weather, args: {city: Seoul}}, {name: get_weather, args: {city: Jeju}}]
      - {text: Sunny and rainy., usage: {input: 900, output: 100}}

tests:
  - name: "passes: every check on a conversation"
    use: two cities
    expect:
      answer: {starts_with: sunny, ignore_case: true}
      message_count: {total: 5, user: 1, assistant: 2, tool: 2, system: 0}
      messages: [human, {role: ai, tool_calls: [get_weather, get_weather]}, tool, {name: get_weather}, {content: Sunny and rainy.}]
      tool_messages: ["Seoul: sunny, 23C", {name: get_weather, content: {contains: rain}, status: success}]
      trajectory: {mode: subset, tools: [get_weather], never: [get_population], counts: {get_weather: 2}}
      executed: {mode: unordered, tools: [get_weather, {name: get_weather, result: {contains: sunny}}]}
      model_calls: 2
      sent:
        - {system: {contains: Never guess}, tools: [get_population, get_weather], model: gpt-4o}
        - {call: any, prompt: {contains: 21C}}
        - {call: 1, message_count: 2}
      state: {messages: {$length: 5}}
      interrupt: false
      workflow: [{step: Look up, tools: [get_weather, get_weather]}]
      no_loops: true
      unique: [{tool: get_weather, by: city}]
      turn_count: 1
      tool_errors: 0
      tokens: {min: 1000}

  - name: "fails: every check is reported, not only the first"
    memory: server
    use: two cities
    description: |-
      the answer does not contain "snow"
      the number of tool messages is 2, not 1
      message 2 has the role assistant, not tool
      the conversation has 2 tool messages, not 1
      get_population was never called
      args.city in get_weather is different
      the number of model calls is 2, not at most 1
      the prompt of model call 1 does not contain "21C"
      model call 1 also offered get_population
      the state has no mesages
      the graph did not pause
      the step "Count" is unfinished: get_population never ran
      was called 2 times in a row
      the number of turns is 1, not 2
      the number of tool errors is 0, not 1
      the number of tokens is
      no error was raised
      no structured response
      the store has no such item
    expect:
      answer: {contains: snow}
      message_count: {tool: 1}
      messages: [user, tool]
      tool_messages: [{contains: Seoul}]
      trajectory: {mode: superset, tools: [get_population]}
      executed: {mode: superset, tools: [{name: get_weather, args: {city: Busan}}]}
      model_calls: {max: 1}
      sent: [{prompt: {contains: 21C}}, {tools: [get_weather]}]
      state: {mesages: {$any: true}}
      interrupt: true
      workflow: [{step: Count, tools: [get_population]}]
      no_loops: {repeats: 2, compare: names}
      turn_count: 2
      tool_errors: 1
      tokens: {max: 999}
      error: outage
      structured: {$any: true}
      store: [{key: city}]

  - name: "fails: the same run twice"
    description: get_weather(city="Jeju") ran 2 times
    input: Jeju?
    responses: [{tool_calls: [{name: get_weather, args: {city: Jeju}}], times: 2}, Rain.]
    expect:
      unique: [{tool: get_weather}]

  - name: "errors: a misspelt tool would make a ban hold for ever"
    use: two cities
    description: |-
      trajectory: the agent has no tool named get_populaton
      executed: the agent has no tool named get_populaton
      sent: the agent has no tool named get_populaton
      unique: the agent has no tool named get_populaton
      Did you mean get_population?
    expect:
      trajectory: {never: [get_populaton]}
      executed: {counts: {get_populaton: 0}}
      sent: {tools: {exclude: get_populaton}}
      unique: [{tool: get_populaton}]

  - name: "fails: sent has nothing to look at"
    use: two cities
    description: no model was called in the node tools
    expect:
      sent: {node: tools, prompt: {not_contains: secret}}
