version: 1
test: A real model answers
outcome: passed
models: {agent: SmolLM2-135M-Instruct}
responses:
  - sent:
      model: SmolLM2-135M-Instruct
      tools:
        - name: get_population
          description: How many people live in a city.
          parameters:
            properties: {city: {type: string}}
            required: [city]
            type: object
        - name: get_weather
          description: Today's weather in a city.
          parameters:
            properties: {city: {type: string}}
            required: [city]
            type: object
      messages:
        - {system: Answer from the tools. Never guess.}
        - {user: Say hello.}
    text: Hello! I'm here to help you with your math homework. What's on your mind? Do you have a problem you're struggling with, or would you like some help with a specific topic?
    usage: {input: 25, output: 41}
