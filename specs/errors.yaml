# yaml-language-server: $schema=../schemas/spec.schema.json
# What the agent does when its model fails, or makes a mistake.
agent: agents/weather.py:agent

tests:
  - name: Passes a model outage on
    input: What is the weather in Seoul?
    responses: [{error: service unavailable}]
    expect:
      error: service unavailable

  - name: Passes a rate limit on, as the provider's own exception
    input: What is the weather in Seoul?
    responses: [{error: {status: 429}}]
    expect:
      error: {type: RateLimitError}

  - name: Lets the model correct a bad call
    input: What is the weather in Seoul?
    responses:
      - tool_calls: [{name: get_weather, args: {town: Seoul}}]
        unchecked: true  # the model errs on purpose
      - tool_calls: [{name: get_weather, args: {city: Seoul}}]
      - It is sunny.
    expect:
      tool_messages: [{status: error}, {status: success, contains: sunny}]
