agent: ../../agents/models.py:{{ agent }}
memory: server
vars: {agent: plain}
templates:
  hi: {input: Hi}
tests:
  - name: "passes: a wrapper's own code runs"
    matrix: {agent: [holding, invoking, delegating, subclassed]}
    use: hi
    responses: [Hello]
    expect: {answer: Hello, model_calls: 1, sent: {system: House rule, model: gpt-4o}}
  - name: "passes: a class that calls a service is scripted"
    matrix:
      agent: [gateway, gateway_with_sdk, simple_gateway, retrying_gateway, cached, always_streaming, configurable, azure]
      stream: [false, true]
    stream: "{{ stream }}"
    turns: [{input: Hi, responses: [Hello there]}, {input: Hi, thread: other, responses: [Welcome back]}]
    expect: {answer: Welcome back, model_calls: 2}
  - name: "passes: retry"
    vars: {agent: retrying}
    use: hi
    responses: [{error: {status: 429}, times: 2}, Hello]
    expect: {answer: Hello, model_calls: 3}
  - name: "passes: fallback"
    matrix: {agent: [falling_back, with_fallback]}
    use: hi
    responses: [{when: {model: gpt-4o-mini}, text: Hello}, {error: {status: 503}}]
    expect: {answer: Hello, sent: [{call: 1, model: gpt-4o}, {call: 2, model: gpt-4o-mini}]}
  - name: "passes: summarisation"
    vars: {agent: summarising}
    turns:
      - {input: I like tea, responses: [Noted]}
      - input: What do I like?
        responses: [{when: {model: gpt-4o-mini}, text: Likes tea.}, Tea]
        expect: {answer: Tea, sent: {call: last, prompt: {contains: Likes tea., not_contains: Noted}}}
  - name: "passes: tool selection"
    vars: {agent: selecting}
    use: hi
    responses: [{structured: {tools: [ping]}}, {when: {offers: ping}, text: Hello}]
    expect: {sent: {call: last, tools: {include: ping, exclude: hang_up}}}
  - name: "passes: usage"
    use: hi
    responses: [{tool_calls: [ping], usage: {input: 100, output: 5}}, {text: Done, usage: {input: 20, output: 1}}]
    expect: {tokens: 126, state: {messages.1.usage_metadata.input_tokens: 100, messages.2.tool_call_id: call_1}}
  - name: "passes: an error by type"
    use: hi
    responses: [{error: {type: openai.APITimeoutError, message: slow}}]
    expect: {error: {type: APIConnectionError}, model_calls: 1, message_count: 1}
  - name: "passes: the conversation goes on after an expected error"
    turns:
      - {input: Hi, responses: [{error: down}], expect: {error: down}}
      - {input: Again, responses: [Hello], expect: {answer: Hello, message_count: 2}}
  - name: "passes: the test's responses serve any turn"
    responses: [{text: Shared, times: 2}]
    turns:
      - {input: a, expect: {answer: Shared}}
      - {input: b, responses: [Own], expect: {answer: Own}}
      - {input: c, expect: {answer: Shared}}
  - name: "passes: the model errs on purpose with an unknown tool"
    use: hi
    responses: [{tool_calls: [dial], unchecked: true}, Sorry]
    expect: {tool_messages: [{status: error}], tool_errors: 1, executed: []}
  - name: "passes: the model errs on purpose with broken JSON"
    matrix: {stream: [false, true]}
    stream: "{{ stream }}"
    vars: {agent: main}
    use: hi
    responses: [{tool_calls: [{name: ping, args: '{"a": '}], unchecked: true}]
    expect: {executed: [], model_calls: 1}
  - name: "passes: what the provider's class would refuse is refused, in a long conversation too"
    vars: {agent: splits_its_system_prompt}
    use: hi
    expect: {error: {type: ValueError, message: {contains: system messages}}}
  - name: "passes: a limit in the agent ends a loop"
    vars: {agent: limited}
    use: hi
    responses: [{tool_calls: [ping], times: always}]
    expect: {model_calls: 3}
  - name: "passes: a wide fan-out is no runaway"
    vars: {agent: wide}
    max_model_calls: 10
    use: hi
    responses: [{text: Hello, times: always}]
    expect: {answer: "30"}

  - name: "fails: a runaway agent"
    description: |
      the agent does not stop
      ping(), again and again
    use: hi
    responses: [{tool_calls: [ping], times: always}]
    expect: {error: {type: Exception}}
  - name: "fails: the script runs out"
    description: the script ran out
    matrix: {agent: [plain, retrying, falling_back, with_retry, swallowing]}
    use: hi
    expect: {model_calls: {max: 9}}
  - name: "fails: the script running out is no error to expect"
    description: the script ran out
    use: hi
    expect: {error: {type: BaseException}}
  - name: "fails: a response is left"
    description: 'never used: "More"'
    use: hi
    responses: [Hello, More]
    expect: {answer: Hello}
  - name: "fails: a response is left after an expected error"
    description: 'never used: "More"'
    use: hi
    responses: [{error: down}, More]
    expect: {error: down}
  - name: "fails: a turn's response is left"
    description: finished the turn without it
    turns: [{input: a, responses: [One, Two]}, {input: b, responses: [Three]}]
    expect: {answer: Three}
  - name: "fails: no when holds"
    description: the when of each one left does not fit
    use: hi
    responses: [{when: {node: modle}, text: Hello}]
    expect: {answer: Hello}
  - name: "fails: a tool that was not offered"
    description: Did you mean ping?
    use: hi
    responses: [{tool_calls: [pign]}, Done]
    expect: {answer: Done}
  - name: "fails: an argument that the tool lacks"
    description: loud is not something that ping takes
    use: hi
    responses: [{tool_calls: [{name: ping, args: {loud: true}}]}, Done]
    expect: {answer: Done}
  - name: "errors: an error that no check expects"
    description: RateLimitError
    use: hi
    responses: [{error: {status: 429}}]
    expect: {model_calls: 1}
  - name: "errors: a second error is not covered by the test's check"
    description: again
    turns: [{input: a, responses: [{error: down}]}, {input: b, responses: [{error: again}]}]
    expect: {error: down}
  - name: "errors: a check names a tool that the agent lacks"
    description: no tool named hangup
    use: hi
    responses: [Hello]
    expect: {trajectory: {never: [hangup]}}
