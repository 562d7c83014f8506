agent: ../../agents/mocked.py:agent
templates:
  pay:
    input: Pay
    responses: [{tool_calls: [{name: charge, args: {amount: 5}}]}, Done]
tests:
  - name: "passes: returns data"
    use: pay
    tool_mocks: {charge: {returns: {paid: true}}}
    expect: {tool_messages: [{json: {paid: true}}], executed: [{name: charge, args: {amount: 5}}]}
  - name: "passes: the mock is gone in the next test"
    use: pay
    expect: {tool_messages: [REAL charge of 5 KRW]}
  - name: "passes: tools of every kind"
    tool_mocks:
      retrieve: {returns: two documents, artifact: [1, 2]}
      add_item: {returns: added, state: {items: [tea]}}
      stock: {returns: 3}
      echo: {returns: said}
      diet: {returns: rice}
      closing_note: {returns: null}
    input: Go
    responses:
      - tool_calls:
          - {name: retrieve, args: {query: q}}
          - {name: add_item, args: {item: tea}}
          - {name: stock, args: {item: tea}}
          - {name: echo, args: {__arg1: hi}}
          - diet
          - closing_note
      - Done
    expect:
      tool_messages: [two documents, added, "3", said, rice, "null"]
      state: {items: [tea], messages.2.artifact: [1, 2]}
      executed: [retrieve, {name: add_item, args: {item: tea}, result: added}, stock, echo, {name: diet, args: {}}, closing_note]
  - name: "passes: async tools"
    agent: ../../agents/mocked.py:async_agent
    tool_mocks: {look_up: {returns: found}, stock: {returns: 3}, "../../agents/mocked.py:Crm.score": {returns: high}}
    input: Go
    responses:
      - tool_calls: [{name: look_up, args: {query: q}}, {name: stock, args: {item: tea}}, {name: rate, args: {name: a}}]
      - Done
    expect: {tool_messages: [found, "3", high]}
  - name: "passes: by arguments, in parallel"
    tool_mocks:
      charge:
        - {when: {args: {$includes: {currency: EUR}}}, returns: euros}
        - returns: other
    input: Pay
    responses:
      - tool_calls: [{name: charge, args: {amount: 1}}, {name: charge, args: {amount: 1, currency: EUR}}]
      - Done
    expect: {tool_messages: [other, euros]}
  - name: "fails: parallel calls compete for a sequence"
    description: parallel calls of charge compete
    repeat: 5
    tool_mocks: {charge: [{returns: first, times: 1}, {returns: second}]}
    input: Pay
    responses:
      - tool_calls: [{name: charge, args: {amount: 1}}, {name: charge, args: {amount: 2}}]
      - Done
    expect: {answer: Done}
  - name: "passes: a sequence, under retry middleware"
    use: pay
    agent: ../../agents/mocked.py:retrying
    tool_mocks: {charge: [{error: {type: TimeoutError, message: gateway}, times: 2}, {returns: paid}]}
    expect: {tool_messages: [paid], executed: [charge, charge, charge], tool_errors: 2}
  - name: "passes: an error that the agent does not catch"
    tool_mocks: {charge: {error: {type: httpx.ConnectError, message: down}}}
    input: Pay
    responses: [{tool_calls: [{name: charge, args: {amount: 5}}]}]
    expect: {error: {type: TransportError, message: down}}
  - name: "passes: the tool's own error handling stays"
    tool_mocks: {refund: {error: {type: langchain_core.tools.ToolException, message: too late}}}
    input: Refund
    responses: [{tool_calls: [{name: refund, args: {order: A}}]}, Sorry]
    expect: {tool_messages: [{status: error, content: too late}], tool_errors: 1}
  - name: "passes: the tool's own validation stays"
    tool_mocks: {charge: {returns: paid, optional: true}}
    input: Pay
    responses: [{tool_calls: [{name: charge, args: {amount: lots}}], unchecked: true}, Sorry]
    expect: {tool_messages: [{status: error}], executed: [], tool_errors: 1}
  - name: "passes: a tool that another tool calls"
    tool_mocks: {charge: {returns: paid}}
    input: Pay
    responses: [{tool_calls: [{name: checkout, args: {amount: 5}}]}, Done]
    expect: {executed: [{name: checkout, result: paid}]}
  - name: "passes: functions, decorated functions and methods"
    tool_mocks:
      ../../agents/mocked.py:send_sms: {when: {args: {number: "010", text: Shipped}}, returns: sms}
      ../../agents/mocked.py:send_mail: {returns: mail}
      ../../agents/mocked.py:Crm.find: {when: {args: {name: a}}, returns: crm}
    input: Tell them
    responses: &notify [{tool_calls: [{name: notify, args: {number: "010"}}]}, Done]
    expect: {tool_messages: ["sms [mail] crm"], executed: [notify]}
  - name: "passes: the functions are real again in the next test"
    input: Tell them
    responses: *notify
    expect: {tool_messages: ["REAL send_sms [REAL send_mail] REAL find"]}
  - name: "passes: a tool named by its file"
    use: pay
    tool_mocks: {"../../agents/mocked.py:charge": {returns: paid}}
    expect: {tool_messages: [paid]}
  - name: "passes: a hand-written loop"
    agent: ../../agents/mocked.py:hand_written
    tool_mocks: {charge: {returns: paid}, "../../agents/mocked.py:send_sms": {returns: null}}
    input: Pay
    responses: [{tool_calls: [{name: charge, args: {amount: 5}}]}]
    expect: {tool_messages: [paid], executed: [charge, {name: send_sms, args: {number: "010"}}]}
  - name: "fails: no entry fits, though the agent swallows the exception"
    description: charge(amount=5) fits no unused entry
    agent: ../../agents/mocked.py:hand_written
    tool_mocks: {charge: {when: {args: {amount: 6}}, returns: paid}}
    input: Pay
    responses: [{tool_calls: [{name: charge, args: {amount: 5}}]}]
    expect: {model_calls: 1}
  - name: "fails: a mock is never used"
    description: this mock of stock was never used
    use: pay
    tool_mocks: {stock: {returns: 1}}
    expect: {answer: Done}
  - name: "errors: a mock names no tool"
    description: |
      no tool named chrage
      Did you mean charge?
    use: pay
    tool_mocks: {chrage: {returns: 1}}
    expect: {answer: Done}
  - name: "errors: a mock names no function"
    description: has nothing named send_smss
    use: pay
    tool_mocks: {"../../agents/mocked.py:send_smss": {returns: 1}}
    expect: {answer: Done}
  - name: "errors: a mock names no exception"
    description: there is no exception class TimeOutError
    use: pay
    tool_mocks: {charge: {error: {type: TimeOutError}}}
    expect: {error: {type: Exception}}

  - name: "passes: tool test"
    tool: ../../agents/mocked.py:charge
    args: {amount: 5, currency: EUR}
    expect: {result: REAL charge of 5 EUR}
  - name: "fails: tool test with another result"
    description: REAL charge of 5 KRW
    tool: ../../agents/mocked.py:charge
    args: {amount: 5}
    expect: {result: paid}
  - name: "passes: tool tests of other kinds"
    tool: ../../agents/mocked.py:{{ name }}
    args: "{{ args }}"
    cases:
      - {name: look_up, args: {query: q}}
      - {name: Stock, args: {item: q}}
      - {name: retrieve, args: {query: q}}
      - {name: add_item, args: {item: q}}
      - {name: send_sms, args: {number: "010"}}
    expect: {result: {starts_with: REAL}}
  - name: "passes: tool test with ToolRuntime"
    tool: ../../agents/mocked.py:diet
    context: {user_id: u1}
    store: [{namespace: [users, u1], key: diet, value: {likes: pizza}}]
    expect: {result: pizza}
  - name: "passes: tool test with no arguments"
    tool: ../../agents/mocked.py:closing_note
    expect: {result: Goodbye}
  - name: "passes: tool test with a mocked helper"
    tool: ../../agents/mocked.py:checkout
    tool_mocks: {charge: {returns: paid}}
    args: {amount: 5}
    expect: {result: paid}
  - name: "passes: tool test with bad arguments"
    tool: ../../agents/mocked.py:charge
    args: {amount: lots}
    expect: {error: {type: ValidationError}}
  - name: "errors: tool test with a misspelt argument"
    description: Did you mean currency?
    tool: ../../agents/mocked.py:charge
    args: {amount: 5, curency: EUR}
    expect: {error: {type: Exception}}
  - name: "passes: tool test with get_runtime"
    tool: ../../agents/mocked.py:who_is_asking
    context: {user_id: u1}
    expect: {result: u1}
  - name: "fails: tool test that pauses"
    description: the tool paused
    tool: ../../agents/pausing.py:confirm
    args: {question: Sure?}
    expect: {result: {not_contains: sorry}}
---
tool_mocks: {charge: {returns: paid}, "../../agents/mocked.py:send_sms": {returns: sent}}
expect: {result: {starts_with: REAL}}
tests:
  - name: "passes: a shared mock does not answer for the tool under test"
    tool: ../../agents/mocked.py:charge
    args: {amount: 5}
  - name: "passes: a shared mock does not answer for the function under test"
    tool: ../../agents/mocked.py:send_sms
    args: {number: "010"}
---
agent: ../../agents/mocked.py:bare_functions
templates:
  both:
    input: Go
    responses: [{tool_calls: [{name: wipe, args: {table: users}}, {name: count, args: {table: users}}]}]
tests:
  - name: "passes: functions that the agent calls itself are executed tools"
    use: both
    expect: {executed: [{name: wipe, args: {table: users}, result: REAL wipe of users}, {name: count, result: "3"}]}
  - name: "passes: functions that the agent calls itself are mocked by name"
    use: both
    tool_mocks: {wipe: {when: {args: {table: users}}, returns: spared}, count: {returns: 9}}
    expect: {tool_messages: [spared, "9"], executed: [wipe, count]}
  - name: "fails: such a function must never run"
    description: "executed:"
    use: both
    expect: {executed: {never: [wipe]}}
  - name: "passes: such a function raises"
    input: Go
    responses: [{tool_calls: [{name: count, args: {table: orders}}]}]
    expect: {error: {type: KeyError}, tool_errors: 1}
  - name: "passes: tools that a node would have bound are known"
    input: Bye
    expect: {trajectory: {never: [wipe, Escalate]}}
  - name: "errors: a mock of a mere schema"
    description: only a schema that the agent carries out itself
    input: Go
    tool_mocks: {Escalate: {returns: done}}
    responses: [{tool_calls: [Escalate]}]
    expect: {model_calls: 1}
---
agent: ../../agents/mocked.py:round_the_tool
tests:
  - name: "passes: a tool that is called by its func has been executed"
    input: Pay
    responses: &charge [{tool_calls: [{name: charge, args: {amount: 5}}]}]
    expect: {executed: [{name: charge, result: REAL charge of 5 KRW}]}
  - name: "passes: a tool that is called by its func is mocked"
    tool_mocks: {charge: {returns: paid}}
    input: Pay
    responses: *charge
    expect: {executed: [{name: charge, result: paid}], messages: [user, assistant, {role: user, content: paid}]}
---
agent: ../../agents/mocked.py:builds_its_tool
tool_mocks: {stock: {returns: 3}}
tests:
  - name: "passes: a tool that is built when it is needed is mocked"
    input: tea
    expect: {answer: "3"}
  - name: "passes: such a tool is known before it is built, and a library's function is mocked"
    tool_mocks: {"shutil:which": {returns: nowhere}}
    input: Bye
    responses: [ls]
    expect: {answer: nowhere, executed: {never: [stock]}}
