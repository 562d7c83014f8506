# yaml-language-server: $schema=../schemas/spec.schema.json
# One test for each combination: two cities times two tools.
agent: agents/weather.py:agent

tests:
  - name: "{{ lookup }} answers for {{ city }}"
    matrix:
      city: [Seoul, Jeju]
      lookup: [get_weather, get_population]
    input: "Tell me about {{ city }}."
    responses:
      - tool_calls: [{name: "{{ lookup }}", args: {city: "{{ city }}"}}]
      - Here you are.
    expect:
      tool_messages: [{starts_with: "{{ city }}: ", not_contains: unknown}]
