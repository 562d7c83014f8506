agent: ../../agents/pausing.py:{{ graph }}
memory: server
vars: {graph: review}
tests:
  - name: "passes: resume with a value"
    matrix: {graph: [review, review_async, nested_review, deep_review, called_review], answer: [fine, false, {a: 1}, {}, 0]}
    turns:
      - {input: &start {topic: a}, expect: {interrupt: {value: {ask: ok?}}}}
      - {resume: "{{ answer }}", expect: {interrupt: false}}
    expect: {state: {log: [drafted, "{{ answer }}"]}}
  - name: "passes: a pause in a test of one turn"
    matrix: {graph: [review, nested_review]}
    input: *start
    expect: {interrupt: true}
  - name: "passes: resume from a breakpoint"
    matrix: {graph: [stops_before, stops_after, nested_stop, called_stop]}
    turns:
      - {input: *start, expect: {interrupt: {before: send}}}
      - resume: null
    expect: {state: {log: [drafted, sent]}, interrupt: false}
  - name: "passes: resume_each"
    matrix: {graph: [both, nested_both]}
    turns:
      - {input: *start, expect: {interrupt: {value: {ask: money?}}}}
      - resume_each: [{value: {ask: money?}, with: cheap}, {value: {ask: {$contains: legal}}, with: lawful}]
    expect: {state: {log: [lawful, cheap]}}
  - name: "passes: several pauses, one at a time"
    matrix: {graph: [both, nested_both]}
    turns:
      - input: *start
      - {resume_each: [{value: {ask: money?}, with: cheap}], expect: {interrupt: {value: {ask: legal?}}}}
      - resume: lawful
    expect: {state: {log: [lawful, cheap]}}
  - name: "passes: one node pauses twice"
    vars: {graph: twice}
    turns:
      - {input: *start, expect: {interrupt: {value: name?}}}
      - {resume: a, expect: {interrupt: {value: age?}}}
      - resume: 7
    expect: {state: {log: [a, 7]}, nodes: [both]}
  - name: "passes: the route leads through a paused subgraph once"
    vars: {graph: nested_review}
    turns: [{input: *start}, {resume: fine}]
    expect: {nodes: {mode: unordered, path: [inner, inner/draft, inner/review]}}
  - name: "passes: each thread has its own pause"
    turns:
      - input: *start
      - {input: *start, thread: second}
      - {resume: one, thread: main, expect: {state: {log: [drafted, one]}}}
      - {resume: two, thread: second, expect: {state: {log: [drafted, two]}}}
  - name: "passes: the functional API does not repeat a finished task"
    vars: {graph: essay}
    turns:
      - {input: cats, responses: [An essay], expect: {interrupt: {value: An essay}}}
      - resume: good
    expect: {answer: "An essay: good", model_calls: 1}
  - name: "fails: resuming repeats a payment that stands before the pause"
    description: "unique:"
    vars: {graph: pays_before_asking}
    turns: [{input: *start}, {resume: fine}]
    expect: {unique: [{tool: pay, by: [amount]}]}

  - name: "passes: a person approves"
    matrix: &approving {graph: [approving, nested_approving]}
    turns:
      - &asks_to_pay
        input: Pay
        responses: [{tool_calls: [{name: pay, args: {amount: 5}}]}]
        expect: {interrupt: {value: {$includes: {action_requests: [{name: pay}]}}}, executed: [], messages: [user, assistant]}
      - resume: {decisions: [{type: approve}]}
        responses: [Paid]
        expect: {messages: [{role: tool, content: paid 5}, assistant], trajectory: []}
    expect: {message_count: 4, executed: [pay]}
  - name: "passes: a person edits"
    matrix: *approving
    turns:
      - *asks_to_pay
      - {resume: {decisions: [{type: edit, edited_action: {name: pay, args: {amount: 3}}}]}, responses: [Paid]}
    expect:
      trajectory: [{name: pay, args: {amount: 5}}]
      executed: [{name: pay, args: {amount: 3}}]
      message_count: 4
  - name: "passes: a person rejects"
    matrix: *approving
    turns:
      - *asks_to_pay
      - {resume: {decisions: [{type: reject, message: Too much}]}, responses: [Sorry]}
    expect: {executed: {never: [pay]}, tool_messages: [{contains: Too much}]}
  - name: "passes: a tool pauses, and has run once"
    vars: {graph: approving}
    turns:
      - {input: Go, responses: [{tool_calls: [{name: confirm, args: {question: Sure?}}]}]}
      - {resume: Quite, responses: [Good]}
    expect: {executed: [{name: confirm, result: Quite}], tool_errors: 0}

  - name: "fails: left paused"
    description: the graph was left paused
    matrix: {graph: [review, nested_review, stops_before, nested_stop, called_stop]}
    input: *start
    expect: {model_calls: 0}
  - name: "fails: a new input walks past a pause"
    description: the graph was left paused
    turns: [{input: *start}, {input: *start}, {resume: fine}]
    expect: {interrupt: false}
  - name: "fails: nothing to resume"
    description: the graph is not paused
    turns: [{input: *start}, {resume: fine}, {resume: again}]
    expect: {interrupt: false}
  - name: "fails: one answer for several pauses"
    description: Answer them with resume_each
    vars: {graph: both}
    turns: [{input: *start}, {resume: fine}]
    expect: {interrupt: false}
  - name: "fails: an answer for a pause that is not there"
    description: no pause has this value
    vars: {graph: both}
    turns: [{input: *start}, {resume_each: [{value: {ask: time?}, with: now}]}]
    expect: {interrupt: true}
  - name: "fails: a value at a breakpoint"
    description: write null
    vars: {graph: stops_before}
    turns: [{input: *start}, {resume: fine}]
    expect: {interrupt: false}
  - name: "fails: another value than expected"
    description: the pause's value
    input: *start
    expect: {interrupt: {value: {ask: sure?}}}
  - name: "fails: another breakpoint than expected"
    description: not paused before draft
    vars: {graph: stops_before}
    input: *start
    expect: {interrupt: {before: draft}}
