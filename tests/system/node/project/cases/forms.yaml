tests:
  - name: "passes: a method is mocked before the file can hand it on, and so is a generator"
    agent: ../src/forms.ts:methods
    input: Hi
    tool_mocks:
      ../src/forms.ts:Orders.save: {returns: a}
      ../src/forms.ts:Orders.find: {returns: b}
      ../src/forms.ts:db.put: {returns: c}
      ../src/forms.ts:db.get: {returns: d}
      ../src/forms.ts:lines: {returns: [e, f]}
    expect: {answer: a b c d e f}
  - name: "passes: a route of Next.js"
    agent: ../src/forms.ts:POST
    turns:
      - {input: I am Kim, responses: [Hello.]}
      - {input: Who am I, responses: [Kim.], expect: {streamed: Kim., sent: {prompt: {contains: [I am Kim, Hello.]}}}}
  - name: "passes: the reply or the stream of a provider's SDK"
    matrix: {way: [chat, chatStream, response, responseStream]}
    agent: ../src/forms.ts:{{ way }}
    input: Hi
    responses: [Hello there.]
    expect: {answer: Hello there.}
