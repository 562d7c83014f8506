# Recorded against the loopback server first. WORD is then another, which makes the last recording stale.
tests:
  - name: judge
    use: weather
    expect:
      judge: {criteria: [Gives the temperature]}
  - name: ended
    user: {goal: Learn the weather}
    responses: [It is sunny.]
    expect:
      ended: agent_gave_up
  - name: stale recording
    live: true
    input: "Say {{ env.WORD }}"
    expect: {model_calls: 1}
