# yaml-language-server: $schema=../schemas/spec.schema.json
# One test for each row of a spreadsheet. The build stays green while three rows in four pass.
agent: agents/weather.py:agent

tests:
  - name: Knows the weather
    cases: data/cities.csv
    pass_rate: 75%
    input: "What is the weather in {{ city }}?"
    responses:
      - tool_calls: [{name: get_weather, args: {city: "{{ city }}"}}]
      - Here is the forecast.
    expect:
      tool_messages: [{contains: "{{ weather }}"}]
