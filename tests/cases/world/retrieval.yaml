agent: ../../agents/searching.py:plain
tests:
  - name: "passes: an index that the import built is searched"
    input: Is shipping free?
    expect: {answer: Shipping is free, retrievals: [{query: "Is shipping free?", k: 1, filter: null}]}
  - name: "passes: an index that the test builds is searched"
    agent: ../../agents/searching.py:built_now
    input: Are pets welcome?
    expect: {answer: Pets are welcome, retrievals: [{query: {contains: pets}}]}
  - name: "passes: a mock answers each kind of search"
    matrix: {way: [plain, awaited, by_vector, service, service_awaited, prebuilt]}
    agent: "../../agents/searching.py:{{ way }}"
    input: Returns?
    retriever_mocks: [{when: {query: Shipping}, returns: [], optional: true}, {returns: [A week]}]
    expect: {answer: A week, retrievals: ["Returns?"]}
  - name: "passes: no more than k documents are given"
    input: Returns?
    retriever_mocks: [{returns: [First, Second]}]
    expect: {answer: First}
  - name: "passes: scores"
    agent: ../../agents/searching.py:with_scores
    input: Returns?
    retriever_mocks: [{returns: [Best, {content: Poor, score: 0.25}]}]
    expect: {answer: Best 1.0; Poor 0.25}
  - name: "errors: a search that the store does not have raises with a mock too"
    description: NotImplementedError
    agent: ../../agents/searching.py:with_a_threshold
    input: Returns?
    retriever_mocks: [{returns: [Best]}]
    expect: {answer: Best}
  - name: "passes: a retriever that reranks stays real"
    agent: ../../agents/searching.py:reranked
    input: RETURNS
    retriever_mocks: [{returns: [First, Second]}]
    expect: {answer: Second; First, retrievals: [{query: returns, k: 4}]}
  - name: "passes: a retriever that merges stays real"
    agent: ../../agents/searching.py:merged
    input: Returns?
    retriever_mocks: [{returns: [First], times: 1}, {returns: [Second]}]
    expect: {answer: First; Second, retrievals: [{k: 3}, {k: 4}]}
  - name: "passes: a retriever with no mock runs, and is seen"
    agent: ../../agents/searching.py:service
    input: Returns?
    expect: {answer: from the real service, retrievals: [{query: "Returns?", k: 3}]}
  - name: "passes: the team's own store class stays real"
    agent: ../../agents/searching.py:of_tenant
    input: Returns?
    retriever_mocks: [{when: {filter: {tenant: acme}}, returns: [Ours]}]
    expect: {answer: Ours, retrievals: [{filter: {tenant: acme}}]}
  - name: "fails: another filter and another k"
    description: |-
      filter.tenant in search 1 is different
      k in search 1
    agent: ../../agents/searching.py:of_tenant
    input: Returns?
    retriever_mocks: [{returns: []}]
    expect: {retrievals: [{filter: {tenant: other}, k: {max: 2}}]}
  - name: "fails: a search that should not be made"
    description: the agent searched 1 time, not 0
    input: Hello
    expect: {retrievals: []}
  - name: "passes: an error, and then documents"
    agent: ../../agents/searching.py:retrying
    input: Returns?
    retriever_mocks: [{error: {type: TimeoutError, message: slow}, times: 1}, {returns: [A week]}]
    expect: {answer: A week, retrievals: ["Returns?", "Returns?"]}
  - name: "passes: a delay"
    agent: ../../agents/searching.py:impatient
    input: Returns?
    retriever_mocks: [{returns: [Late], delay: 60}]
    expect: {answer: too slow, seconds: {min: 5, max: 6}}
  - name: "fails: no entry fits"
    description: "when: {query: Shipping}"
    input: Shipping
    retriever_mocks: [{when: {query: Returns}, returns: []}]
    expect: {answer: nothing}
  - name: "fails: a mock is not used"
    description: this retriever mock was never used
    input: Returns?
    retriever_mocks: [{returns: []}, {returns: [Unused]}]
    expect: {answer: nothing}
  - name: "fails: parallel searches compete"
    description: parallel searches compete for this entry
    agent: ../../agents/searching.py:in_parallel
    input: a b
    retriever_mocks: [{returns: [First], times: 1}, {returns: [Second]}]
    expect: {answer: First | Second}
  - name: "passes: parallel searches, told apart and listed in order"
    agent: ../../agents/searching.py:in_parallel
    input: a b
    retriever_mocks: [{when: {query: b}, returns: [B]}, {when: {query: a}, returns: [A], delay: 1}]
    expect: {answer: A | B, retrievals: [a, b]}
  - name: "fails: an index that was built earlier"
    description: |-
      went to an index that was built earlier
      retriever_mocks: [{returns: [{content: "...", metadata: {source: faq}}]}]
    matrix: {way: [prebuilt, prebuilt_and_filtered, prebuilt_by_vector]}
    agent: "../../agents/searching.py:{{ way }}"
    input: Returns?
    expect: {model_calls: 0}
  - name: "passes: a tool test"
    tool: ../../agents/searching.py:look_up
    args: {question: Sunday}
    retriever_mocks: [{returns: [Closed]}]
    expect: {result: Closed, retrievals: [Sunday]}
---
agent: ../../agents/searching.py:plain
retriever_mocks: [{when: {query: Returns}, returns: [Shared]}, {returns: []}]
tests:
  - name: "passes: shared mocks answer, and may go unused"
    input: Returns
    expect: {answer: Shared}
  - name: "passes: the test's own come first"
    retriever_mocks: [{returns: [Own], times: 1}]
    turns:
      - {input: Returns, expect: {answer: Own, retrievals: [Returns]}}
      - {input: Returns, expect: {answer: Shared}}
    expect: {retrievals: [Returns, Returns]}
