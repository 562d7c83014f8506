agent: agents.py:team
tests:
  - name: Hands over twice
    input: My invoice and my parcel are wrong
    responses: [billing_specialist_agent, Refunded., shipping_specialist_agent, Resent., __end__]
    expect: {model_calls: 5}
