agent: ../../../specs/agents/weather.py:agent
templates:
  asks:
    cases: _rows/cities.csv
    input: Weather in {{ city }}?
    responses:
      - tool_calls: [{name: get_weather, args: {city: "{{ city }}"}}]
      - Done.

tests:
  - name: "passes: cells as text, a count and lists"
    use: asks
    matrix: {streams: [true, false]}
    stream: "{{ streams }}"
    expect:
      trajectory: "{{ expected_tools }}"
      model_calls: "{{ calls }}"
      tool_messages: [{contains: "{{ says }}"}]

  - name: "fails: a failure names the row and the line of the spec"
    use: asks
    description: |-
      _rows/cities.csv:
      rows.yaml:26:15
    expect:
      answer: "{{ city }}"
