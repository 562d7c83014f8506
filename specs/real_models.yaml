# yaml-language-server: $schema=../schemas/spec.schema.json
# These tests replay what a real model once said: SmolLM2-135M-Instruct, served by llama.cpp.
# A model that small shows how the parts fit. Its answers and its verdicts are not to be relied on.
# To record them again, serve a model at this address and run: specrunner specs/real_models.yaml --record
agent: agents/weather.py:agent
models:
  agent: &small
    model: openai:SmolLM2-135M-Instruct
    base_url: http://127.0.0.1:8080/v1
    temperature: 0
    max_tokens: 100
  user: {<<: *small, options: {frequency_penalty: 0.5}}    # or it repeats itself without end
  judge: *small

tests:
  - name: A real model answers
    live: true
    input: Say hello.
    expect:
      answer: {contains: hello, ignore_case: true}
      no_loops: true

  - name: A judge reads a scripted answer
    input: What is the weather in Seoul?
    responses:
      - tool_calls: [{name: get_weather, args: {city: Seoul}}]
      - It is sunny and 23 degrees.
    expect:
      judge: {criteria: [The assistant says that it is sunny]}

  - name: A simulated user talks to a real model
    live: true
    user: {persona: impatient, goal: Find out the weather in Seoul, max_turns: 1}
    expect:
      ended: [goal_reached, agent_finished, max_turns]
      turn_count: 1
