agent: agents.py:shop
memory: server
tests:
  - name: Tracks "two" orders
    tags: [smoke, tools]
    http_mocks: [{url: "https://post.example.test/parcels/*", text: In Busan}]
    turns:
      - input: Where are A1 and B2?
        responses:
          - tool_calls: [{name: track_order, args: {order: A1}}, {name: track_order, args: {order: B2}}]
          - Both are in Busan.
      - thread: next day
        input: 제주 parcel C3?
        responses: [{tool_calls: [{name: track_order, args: {order: C3}}]}, It has left Jeju.]
      - thread: main
        input: Thank you
        responses: [You are welcome.]
    expect: {answer: {not_contains: 제주}, trajectory: [track_order, track_order, track_order, search_handbook]}

  - name: Reads the handbook
    tags: [smoke]
    retriever_mocks: [{returns: [{content: Returns are free., metadata: {source: faq}}]}]
    input: Good morning. What does a return cost?
    responses: [{tool_calls: [{name: search_handbook, args: {question: cost}}]}, It costs nothing.]
    expect: {streamed: {contains: costs nothing}}

  - name: Speaks German
    known_bug: SHOP-12
    input: Wo ist mein Paket?
    responses: [In Busan.]
    expect: {sent: {system: {contains: language}}}

  - {name: Waits, skip: Not ready, input: Hello, expect: {answer: Hello}}

  - name: Strict
    cases: [{word: apple}, {word: pear}]
    pass_rate: 100%
    input: Name a fruit
    responses: ["{{ word }}"]
    expect: {answer: apple}

  - name: Lenient
    cases: [{word: apple}, {word: plum}]
    pass_rate: 50%
    input: Name a fruit
    responses: ["{{ word }}"]
    expect: {answer: apple}
