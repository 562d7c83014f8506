agent: ../../agents/teams.py:{{ team }}
tests:
  - name: "passes: a supervisor hands over and back"
    vars: {team: supervisor}
    matrix: &both_ways {stream: [false, true]}
    stream: "{{ stream }}"
    input: A hotel in Tokyo
    responses:
      - {when: {agent: supervisor}, tool_calls: [transfer_to_hotels]}
      - {when: {agent: hotels}, tool_calls: [&hotel {name: book_hotel, args: {city: Tokyo}}]}
      - {when: {agent: hotels}, text: Booked}
      - All done
    expect:
      answer: All done
      trajectory: {tools: [transfer_to_hotels, book_hotel], never: [book_flight]}
      executed: [transfer_to_hotels, {name: book_hotel, result: hotel in Tokyo}]
      nodes: [supervisor, hotels, supervisor]
      tool_errors: 0
  - name: "passes: a swarm stays with the agent that took over"
    vars: {team: swarm}
    matrix: *both_ways
    stream: "{{ stream }}"
    tool_mocks: {book_hotel: {returns: mocked}}
    turns:
      - input: I need a hotel
        responses: [{tool_calls: [transfer_to_hotels]}, {when: {agent: hotels}, text: Where?}]
        expect: {nodes: [flights, hotels], state: {active_agent: hotels}, message_count: 4}
      - input: Tokyo
        responses: [{tool_calls: [*hotel]}, Booked]
        expect: {nodes: [hotels], tool_messages: [mocked], sent: {tools: [book_hotel, transfer_to_flights]}}
  - name: "fails: a swarm's agent calls the other's tool"
    description: book_hotel, which the agent did not offer
    vars: {team: swarm}
    input: I need a hotel
    responses: [{tool_calls: [*hotel]}]
    expect: {model_calls: 1}
  - name: "passes: a deep agent writes a file, delegates and asks"
    memory: server
    vars: {team: deep}
    matrix: *both_ways
    stream: "{{ stream }}"
    turns:
      - input: Plan Tokyo
        responses:
          - tool_calls: [{name: write_file, args: {file_path: /plan.md, content: Tokyo}}]
          - tool_calls: [{name: task, args: {subagent_type: hotels, description: Book Tokyo}}]
          - {when: {agent: hotels}, tool_calls: [*hotel]}
          - {when: {agent: hotels}, text: Hotel booked}
          - tool_calls: [{name: book_flight, args: {to: NRT}}]
        expect: {interrupt: true, executed: [write_file, {name: task, result: Hotel booked}, book_hotel], message_count: 6}
      - resume: {decisions: [{type: approve}]}
        responses: [All booked]
    expect:
      answer: All booked
      message_count: 8
      state: {files: {$includes: {/plan.md: {content: Tokyo}}}}
      workflow: [{step: Hotel, tools: [book_hotel]}, {step: Flight, tools: [book_flight]}]
  - name: "passes: a tool of a sub-agent that never ran is known"
    vars: {team: deep}
    input: Hi
    responses: [Hello]
    expect: {executed: {never: [book_hotel]}}
