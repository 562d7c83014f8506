agent: ../../agents/served/langgraph.json:{{ graph }}
templates:
  twice:
    turns: [{input: One}, {input: Two}]
    expect: {answer: "3"}
tests:
  - name: "passes: a graph and each form of factory keep a thread"
    matrix: {graph: [counts, own, no_arguments, any_name, opened, both]}
    use: twice
  - name: "passes: however the spec names the graph"
    agent: "{{ named }}"
    pythonpath: ../../agents/served
    matrix:
      named:
        - ../../agents/served/graphs.py:counts
        - ../../agents/served/graphs.py:original
        - ../../agents/served/exports.py:counts_again
        - graphs:counts
    use: twice
  - name: "errors: a graph beside the listed ones is not served"
    description: has no checkpointer
    agent: ../../agents/served/graphs.py:unlisted
    use: twice
  - name: "errors: own takes the server away"
    description: has no checkpointer
    vars: {graph: counts}
    memory: own
    use: twice
  - name: "passes: a pause is resumed"
    vars: {graph: asks}
    turns: [{input: One, expect: {interrupt: {value: Sure?, before: work}}}, {resume: Quite}]
    expect: {state: {kept: Quite}}
  - name: "passes: the ids are the same on every run"
    agent: ../../agents/served/graphs.py:ids
    turns:
      - input: One
        expect: {state: {kept: [&ids [4bd3185c-10a5-51d8-9d60-463e4a817804, 2cbe69d2-e002-580c-b872-f3889a8e9dfa, ids], *ids]}}
      - {input: One, thread: &given 0f8fad5b-d9cb-469f-a165-70867728950e, expect: {state: {kept.0.0: *given}}}
  - name: "passes: context arrives as configurable"
    vars: {graph: of_context}
    context: {city: Seoul}
    input: One
    expect: {answer: Seoul Seoul}
  - name: "passes: configurable arrives as context"
    vars: {graph: of_context}
    config: {configurable: {city: Jeju, other: 1}}
    input: One
    expect: {answer: Jeju Jeju}
  - name: "passes: the run is async"
    vars: {graph: sync_middleware}
    input: One
    expect: {error: {type: NotImplementedError}}
  - name: "passes: with its own memory the run is not async"
    vars: {graph: sync_middleware}
    memory: own
    input: One
    responses: [Hello]
    expect: {answer: Hello}
  - name: "passes: an object is pickled"
    vars: {graph: holds_an_object}
    turns: [{input: One}, {input: Two}]
    expect: {nodes: [work, work]}
  - name: "errors: state that cannot be saved"
    description: its checkpointer cannot save
    vars: {graph: holds_a_lock}
    input: One
    expect: {nodes: [work]}
  - name: "passes: async code must await the store"
    vars: {graph: forgets_await}
    input: One
    expect: {error: {type: InvalidStateError}}
  - name: "passes: the index embeds with the project's own function"
    vars: {graph: searches}
    store:
      - {namespace: notes, key: bread, value: {text: plain, other: sugar}}
      - {namespace: notes, key: cake, value: {text: sweet}}
    input: One
    expect: {state: {kept: cake}}
  - name: "passes: a factory is opened and closed for each turn"
    vars: {graph: each_turn}
    turns: [{input: One}, {input: Two}]
    expect: {answer: open close open}
  - name: "passes: a factory gets the user, the store and the context"
    vars: {graph: signed_in}
    context: {city: Seoul}
    config: {configurable: {langgraph_auth_user: {identity: u1}}}
    store: [{namespace: users, key: u1, value: {name: Mina}}]
    input: One
    expect: {answer: Mina in Seoul}
  - name: "errors: a factory that the server cannot call"
    description: |-
      cannot call a factory that takes checkpointer, store
      memory: own
    vars: {graph: takes_memory}
    use: twice
  - name: "passes: the same factory, where no server runs it"
    vars: {graph: takes_memory}
    memory: own
    use: twice
  - name: "errors: a factory that gives no graph"
    description: must give a graph
    vars: {graph: gives_no_graph}
    use: twice
