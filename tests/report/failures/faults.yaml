expect: {tool_errors: 0}
tests:
  - name: script runs out
    input: Weather in Seoul?
    responses:
      - tool_calls: [{name: get_weather, args: {city: Seoul}}]
  - name: response is left over
    input: Hello
    responses: [Hello, Goodbye]
  - name: no response fits
    input: Hello
    responses:
      - {when: {node: tools}, text: Hello}
  - name: script calls an unknown tool
    input: Weather in Seoul?
    responses:
      - tool_calls: [{name: get_wether, args: {city: Seoul}}]
      - It is sunny.
  - name: script gives wrong arguments
    input: Weather in Seoul?
    responses:
      - tool_calls: [{name: get_weather, args: {town: Seoul}}]
      - It is sunny.
  - name: check names an unknown tool
    use: weather
    expect:
      trajectory: {never: [get_populaton]}
  - name: tool mock is unused
    use: weather
    tool_mocks:
      get_population: {returns: many}
  - name: tool mock names an unknown tool
    use: weather
    tool_mocks:
      get_wether: {returns: rain}
  - name: http mock is unused
    use: weather
    http_mocks:
      - {url: "*/flights", json: []}
  - name: no http mock fits
    use: flights
    http_mocks:
      - {url: "*/flights", query: {to: LAX}, json: []}
  - name: request is not mocked
    use: flights
  - name: socket is refused
    agent: agents.py:connects
    input: Hello
  - name: tool raises
    input: People in Atlantis?
    responses:
      - tool_calls: [{name: get_population, args: {city: Atlantis}}]
  - name: model raises
    input: Hello
    responses: [{error: overloaded}]
  - name: process ends
    agent: agents.py:exits
    input: Hello
  - name: timeout
    agent: agents.py:hangs
    timeout: 2
    input: Hello
  - name: agent file is missing
    agent: agnets.py:build
    input: Hello
  - name: agent name is missing
    agent: agents.py:biuld
    input: Hello
  - name: import fails
    agent: broken.py:agent
    input: Hello
