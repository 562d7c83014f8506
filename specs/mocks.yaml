# yaml-language-server: $schema=../schemas/spec.schema.json
# A tool mock stands in for a tool's code. An HTTP mock lets the tool run, and stands in for its service.
tests:
  - name: Passes a mocked forecast to the model
    agent: agents/weather.py:agent
    tool_mocks:
      get_weather:
        - {when: {args: {city: Jeju}}, returns: typhoon warning}
    input: Is it safe to sail from Jeju?
    responses:
      - tool_calls: [{name: get_weather, args: {city: Jeju}}]
      - Stay in port.
    expect:
      sent: {call: last, prompt: {contains: typhoon warning}}

  - name: Asks the airline for flights
    agent: agents/travel.py:agent
    http_mocks:
      - {method: GET, url: "*/flights", json: [{id: KE1, price: 420000}, {id: OZ2, price: 390000}]}
    input: Flights to Tokyo on 25 March?
    responses:
      - tool_calls: [{name: search_flights, args: {to: NRT, date: 2027-03-25}}]
      - There are two.
    expect:
      http: [{url: "https://airline.example/flights", query: {to: NRT, date: 2027-03-25}, times: 1}]
      tool_messages: ["KE1 for 420,000 won; OZ2 for 390,000 won"]
