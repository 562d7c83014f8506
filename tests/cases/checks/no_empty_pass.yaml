templates:
  audited:
    agent: "../../agents/auditing.py:{{ how }}"
    matrix: {how: [from_a_thread, from_a_task]}
    input: a refund
  refunded:
    agent: {tools: [../../agents/auditing.py:refund]}
    input: Refund me
    responses: [{tool_calls: [{name: refund, args: {order_id: "123", amount: 20}}]}, Done]

tests:
  - name: "passes: a request that nobody waits for is seen"
    use: audited
    http_mocks: [{url: "*/audit"}]
    expect: {http: [{url: "*/audit", body: a refund, times: 1}]}
  - name: "fails: and it needs a mock"
    description: no mock answers
    use: audited
    expect: {http: [{url: "*/audit", times: 0}]}
  - name: "fails: a mock that nearly fits says why"
    description: "this mock does not fit: the body in the request is different"
    use: audited
    http_mocks: [{url: "*/audit", body: accepted}]
    expect: {answer: Noted}

  - name: "fails: the input's history is no answer"
    description: no assistant message
    agent: ../../agents/auditing.py:forgetful
    input: [{role: user, content: Hi}, {role: assistant, content: Hello}, {role: user, content: And now?}]
    expect: {answer: Hello}
  - name: "fails: nor is an earlier turn's"
    memory: server
    description: no assistant message
    agent: ../../agents/auditing.py:forgetful
    turns: [{input: Hi}, {input: And now?}]
    expect: {answer: Hello}

  - name: "passes: a ban that could be broken, and is not"
    use: refunded
    expect: {executed: {never: [{name: refund, args: {$includes: {amount: {$min: 100}}}}]}}
  - name: "errors: a ban on a misspelt argument"
    description: Did you mean amount?
    use: refunded
    expect: {trajectory: {never: [{name: refund, args: {$includes: {amout: 20}}}]}}
  - name: "errors: a ban that leaves out a required argument"
    description: each also has order_id
    use: refunded
    expect: {executed: {never: [{name: refund, args: {amount: {$min: 10}}}]}}
  - name: "errors: a ban on a value of the wrong type"
    description: its order_id has the type string
    use: refunded
    expect: {trajectory: {never: [{name: refund, args: {$includes: {order_id: 123}}}]}}

  - name: "passes: a key of the state that was never set"
    use: refunded
    expect: {state: {structured_response: {$absent: true}}}
  - name: "errors: a key that the state cannot have"
    description: Did you mean messages?
    use: refunded
    expect: {state: {mesages: {$absent: true}}}
