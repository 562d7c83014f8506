# Recorded against tests/support/model_server.py, in version 1 of the format. Never record this again.
agent: shop.py:agent
tests:
  - name: passes with a provider's own SDK
    live: true
    input: Hello
    expect: {answer: {starts_with: You said Hello}}
