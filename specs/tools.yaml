# yaml-language-server: $schema=../schemas/spec.schema.json
# A tool test calls one tool, with no model.
tests:
  - name: Writes a population with separators
    tool: agents/weather.py:get_population
    args: {city: Seoul}
    expect:
      result: "Seoul: 9,400,000"

  - name: Raises for a city that it does not know
    tool: agents/weather.py:get_population
    args: {city: Atlantis}
    expect:
      error: {type: KeyError, message: {contains: Atlantis}}
