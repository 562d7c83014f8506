tests:
  - name: misspelt check
    use: weather
    expect:
      trajectroy: [get_weather]
  - name: wrong type
    use: weather
    expect:
      model_calls: many
  - name: unknown variable
    input: "Weather in {{ city }}?"
    expect: {answer: Sunny}
