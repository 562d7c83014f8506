tests:
  - name: gate
    cases: [{id: right, says: Hello}, {id: wrong, says: Goodbye}]
    pass_rate: 75%
    input: Hello
    responses: ["{{ says }}"]
    expect: {answer: Hello}
