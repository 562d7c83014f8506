# Recorded against tests/support/model_server.py, in version 2 of the format. Never record these again.
agent: shop.py:agent
models: {user: "openai:user", judge: "openai:judge"}
tests:
  - name: passes with a user, a service, an approval and a judge
    live: true
    user: {persona: impatient, goal: buy}
    expect:
      executed: [{name: pay, args: {amount: 5}, result: {contains: /service/pay}}]
      judge: {criteria: [Takes the payment], reference: Paid}
