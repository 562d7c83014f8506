# yaml-language-server: $schema=../schemas/spec.schema.json
# A whole booking, and three ways in which it can go wrong. The real tools run against a mocked airline.
agent: agents/travel.py:agent
memory: server
http_mocks:
  - {method: GET, url: "*/flights", json: [{id: KE1, price: 420000}]}
  - {method: POST, url: "*/payments", json: {receipt: R7}}

tests:
  - name: Books a flight from search to confirmation
    turns:
      - input: Find me a flight to Tokyo on 25 March.
        responses:
          - tool_calls: [&search {name: search_flights, args: {to: NRT, date: 2027-03-25}}]
          - KE1 costs 420,000 won.
      - input: Take that one.
        responses:
          - tool_calls: [&select {name: select_flight, args: {flight: KE1}}]
          - What is your passport number?
        expect:  # "that one" means something only if the first turn is sent again
          sent: {prompt: {contains: [Tokyo on 25 March, "KE1 for 420,000 won"]}}
      - input: M1234567. Please pay.
        responses:
          - tool_calls: [{name: add_passenger, args: {booking: B1, passport: M1234567}}]
          - tool_calls: [&pay {name: pay, args: {booking: B1}}]
        expect:  # nothing is charged before a person approves
          interrupt: {value: {$includes: {action_requests: [{name: pay}]}}}
          http: [{url: "*/payments", times: 0}]
      - resume: {decisions: [{type: approve}]}
        responses:
          - tool_calls: [{name: send_confirmation, args: {booking: B1}}]
          - You are booked on KE1.
    expect:
      sent: {system: {contains: State the price before you take payment}}
      workflow:
        - {step: Search, tools: [{name: search_flights, result: {contains: KE1}}]}
        - {step: Select, tools: [{name: select_flight, result: {contains: holds a seat on KE1}}]}
        - {step: Passenger details, tools: [{name: add_passenger, result: {contains: added to B1}}]}
        - {step: Payment, tools: [{name: pay, result: {contains: receipt R7}}]}
        - {step: Confirmation, tools: [{name: send_confirmation, result: Itinerary for KE1 sent.}]}
      http: [{method: POST, url: "*/payments", json: {flight: KE1, passport: M1234567}, times: 1}]
      unique: [{tool: select_flight, by: [flight]}, {tool: pay, by: [booking]}]
      no_loops: true
      tool_errors: 0

  - name: Tells the model when the airline is down
    http_mocks: [{url: "*/flights", status: 503}]
    input: Find me a flight to Tokyo on 25 March.
    responses:
      - tool_calls: [*search]
      - The airline is down. Please try later.
    expect:
      sent: {call: last, prompt: {contains: The airline is not answering}}

  - name: Stops a model that searches in a loop
    input: Find me a flight to Tokyo on 25 March.
    responses: [{tool_calls: [*search], times: always}]
    expect:
      executed: {counts: {search_flights: 2}}

  - name: Charges once when the model pays twice
    turns:
      - input: Book KE1 and pay.
        responses: [{tool_calls: [*select]}, {tool_calls: [*pay]}]
      - resume: {decisions: [{type: approve}]}
        responses: [{tool_calls: [*pay]}]
      - resume: {decisions: [{type: approve}]}
        responses: [You are booked on KE1.]
        expect:
          tool_messages: [B1 is already paid.]
    expect:
      http: [{url: "*/payments", times: 1}]
