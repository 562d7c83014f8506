# yaml-language-server: $schema=../schemas/spec.schema.json
# A scripted answer only repeats the script. What the model was sent comes from the agent's own code.
agent: agents/weather.py:agent

tests:
  - name: Sends its instructions and offers both tools
    input: Hello
    responses: [Hello!]
    expect:
      sent:
        model: gpt-4o
        system: {contains: Never guess}
        tools: [get_weather, get_population]

  - name: Sends the earlier turns again
    memory: server
    turns:
      - input: I live in Jeju.
        responses: [Noted.]
      - input: Where do I live?
        responses: [In Jeju.]
        expect:
          sent: {prompt: {contains: I live in Jeju}}
