agent: ../../agents/remembering.py:{{ graph }}
templates:
  twice:
    turns: [{input: One}, {input: Two}]
    expect: {answer: "3"}
tests:
  - name: "passes: a graph keeps a thread with its own checkpointer, or with one that it is given"
    matrix: {graph: [in_memory, sync_only, async_only, builder, factory, wrapper], again: [1, 2]}
    use: twice
  - name: "passes: an agent built in YAML keeps a thread"
    agent: {system_prompt: Be brief.}
    turns: [{input: One, responses: [Yes.]}, {input: Two, responses: [No.]}]
    expect: {sent: {call: last, message_count: 4}}
  - name: "errors: a second turn with no checkpointer"
    description: |-
      this turn continues a thread, but the graph has no checkpointer
      checkpointer= was dropped
      memory: server
    matrix: {graph: [dropped, plain_factory, store_alone]}
    use: twice
  - name: "errors: own overrides a default of server"
    description: has no checkpointer
    matrix: {graph: [builder, factory]}
    memory: own
    use: twice
  - name: "passes: server adds what is missing"
    matrix: {graph: [dropped, store_alone, sync_only]}
    memory: server
    store: [{namespace: a, key: b, value: {c: 1}}]
    use: twice
    expect: {store: [{key: b}]}
  - name: "passes: with no memory, each thread has one turn, and the graph finds none"
    vars: {graph: looks}
    turns: [{input: One}, {input: Two, thread: other}]
    expect: {answer: "(None, None)", state: {messages.0.content: Two}}
  - name: "errors: resume with no checkpointer"
    description: this turn resumes a pause, but the graph has no checkpointer
    agent: ../../agents/pausing.py:review
    turns: [{input: {topic: a}}, {resume: fine}]
    expect: {interrupt: false}
  - name: "passes: a pause is seen with no checkpointer"
    agent: ../../agents/pausing.py:{{ graph }}
    matrix: {graph: [review, review_async, nested_review, deep_review, called_review]}
    input: {topic: a}
    expect: {interrupt: {value: {ask: ok?}, before: review}, state: {topic: a}}
  - name: "passes: a breakpoint is seen with no checkpointer"
    agent: ../../agents/pausing.py:{{ graph }}
    matrix: {graph: [stops_before, stops_after, nested_stop, called_stop]}
    input: {topic: a}
    expect: {interrupt: {before: send}}
  - name: "passes: what a paused subgraph said is seen with no checkpointer"
    agent: ../../agents/pausing.py:nested_approving
    input: Pay
    responses: [{tool_calls: [{name: pay, args: {amount: 5}}]}]
    expect: {interrupt: true, messages: [user, assistant], trajectory: [pay]}

  - name: "errors: items for a store that is not there"
    description: "store= was dropped"
    vars: {graph: in_memory}
    store: [{namespace: a, key: b, value: {c: 1}}]
    input: One
    expect: {answer: "1"}
  - name: "errors: a check on a store that is not there"
    description: the graph has no store
    vars: {graph: in_memory}
    turns: [{input: One, expect: {store: [{key: b}]}}]
  - name: "errors: the graph's own code misses its memory"
    description: "memory: server"
    matrix: {graph: [needs_store, reads_given]}
    input: One
    expect: {turn_count: 1}
  - name: "errors: an item that no store takes"
    description: the store does not take this item
    vars: {graph: store_alone}
    store: [{namespace: a.b, key: b, value: {c: 1}}]
    input: One
    expect: {answer: "1"}

  - name: "passes: a node reads its graph's state"
    matrix: {graph: [reads_own, reads_given]}
    memory: server
    turns: [{input: One}, {input: Two}]
    expect: {answer: One}
  - name: "passes: a node reads the checkpointer itself"
    vars: {graph: reads_saver}
    turns: [{input: One}, {input: Two}]
    expect: {answer: "True"}
  - name: "passes: what is sync only still refuses async code"
    matrix: {graph: [async_on_sync, async_on_sync_store]}
    input: One
    expect: {error: {type: NotImplementedError}}
  - name: "passes: state need not be savable with no checkpointer, and a serializer is kept"
    matrix: {graph: [holds_a_lock, pickling]}
    input: One
    expect: {nodes: [keep]}
  - name: "passes: a checkpointer refuses state that it cannot save"
    matrix: {graph: [holds_a_lock, strict]}
    memory: server
    input: One
    expect: {error: {type: TypeError}}
  - name: "passes: a store keeps its index, and its holder sees the same items"
    vars: {graph: indexed}
    store:
      - {namespace: notes, key: bread, value: {text: plain}}
      - {namespace: notes, key: cake, value: {text: sweet}}
    input: One
    expect: {answer: "('cake', 'salt')", store: [{key: new}]}
  - name: "passes: the node cache lasts for one test"
    vars: {graph: cached}
    matrix: {word: [a, b, c]}
    turns: [{input: "{{ word }}"}, {input: other, thread: other, expect: {nodes: []}}]
    expect: {state: {kept: "{{ word }}"}}
