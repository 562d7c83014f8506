agent: agents.py:build
models: {agent: "openai:gpt-4o", user: "openai:user", judge: "openai:judge"}
templates:
  weather:
    input: Weather in Seoul?
    responses:
      - tool_calls: [{name: get_weather, args: {city: Seoul}}]
      - {text: It is sunny., usage: {input: 900, output: 100}}
  twice:
    input: Weather in Seoul?
    responses:
      - {tool_calls: [{name: get_weather, args: {city: Seoul}}], times: 2}
      - It is sunny.
  flights:
    input: Flights to Tokyo?
    responses:
      - tool_calls: [{name: get_flights, args: {to: NRT}}]
      - There is one.
memory: server
