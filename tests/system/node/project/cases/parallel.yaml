agent: ../src/parallel.ts:agent
http_mocks: [{url: "https://a.test*", text: fine}]
templates:
  in_order:
    input: "{{ way }}"
    responses: [Meow, Woof, Both]
    expect: {answer: Meow Woof Both}
tests:
  - name: "fails: work done at once competes for a script in order"
    description: &compete parallel branches compete for this response
    use: in_order
    matrix: &at_once
      way: [all, settled, batch, graphs, late, after_a_file, after_requests, awaited_later, runnables]
  - name: "passes: when tells branches apart, and what follows them needs none"
    use: in_order
    matrix: *at_once
    responses: &by_topic [{when: {prompt: {contains: cats}}, text: Meow}, {when: {prompt: {contains: dogs}}, text: Woof}, Both]
  - name: "passes: work done in turn takes a script in order"
    use: in_order
    matrix: {way: [in_turn, graphs_in_turn, by_callbacks, streamed_in_turn]}
  - name: "fails: nodes of one step compete"
    description: *compete
    agent: ../src/graphs.ts:fanned
    input: Hi
    responses: [Meow, Woof, Both]
    expect: {answer: Both}
  - name: "passes: the next step follows them all"
    agent: ../src/graphs.ts:fanned
    input: Hi
    responses: *by_topic
    expect: {answer: Both, nodes: [ask, ask, sum]}
  - name: "passes: a stream's next step follows all its tools"
    agent: ../src/vercel.ts:streamThenAsk
    input: cats and dogs
    responses:
      - &experts {tool_calls: [{name: ask_expert, args: {city: cats}}, {name: ask_expert, args: {city: dogs}}]}
      - {when: {prompt: {contains: cats}}, text: Meow}
      - {when: {prompt: {contains: dogs}}, text: Woof}
      - Both
      - again
    expect: {answer: Both again}
  - name: "fails: the tools of one reply compete"
    description: *compete
    agent: ../src/vercel.ts:agent
    input: Hi
    responses: [*experts, Meow, Woof, Both]
    expect: {answer: Both}
