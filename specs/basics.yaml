# yaml-language-server: $schema=../schemas/spec.schema.json
# A test gives the agent an input, scripts what the model says, and checks what the agent did.
agent: agents/weather.py:agent

tests:
  - name: Looks up the weather
    input: What is the weather in Seoul?
    responses:
      - tool_calls: [{name: get_weather, args: {city: Seoul}}]
      - It is sunny and 23 degrees.
    expect:
      message_count: 4
      model_calls: 2
      tool_messages: ["Seoul: sunny, 23C"]
      answer: {contains: sunny}

  - name: Uses two tools at once
    input: Weather and population of Jeju?
    responses:
      - tool_calls:
          - {name: get_weather, args: {city: Jeju}}
          - {name: get_population, args: {city: Jeju}}
      - Rain, 21C, and 670,000 people.
    expect:
      trajectory: {mode: unordered, tools: [get_population, get_weather]}
      executed:
        - {name: get_weather, result: {contains: rain}}
        - {name: get_population, result: "Jeju: 670,000"}
