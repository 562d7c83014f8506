agent: agents.py:shop
expect: {snapshot: true}
tests:
  - {name: Greets, input: Hello, responses: [Welcome]}
  - {name: Thanks, input: Thanks, responses: [Gladly]}
  - {name: Parts, input: Bye, responses: [Farewell]}
