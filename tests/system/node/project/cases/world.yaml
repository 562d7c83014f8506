agent: ../src/world.ts:agent
tests:
  - name: "passes: a mock answers each client"
    matrix: &clients {way: [fetch, axios, http]}
    input: "{{ way }}"
    http_mocks: [{method: POST, url: "*/bolts", query: {size: 4}, text: seven}]
    expect: {answer: seven, http: [{url: "*/bolts", times: 1}]}
  - name: "fails: a request that no mock answers"
    description: no mock answers
    matrix: *clients
    input: "{{ way }}"
    expect: {answer: seven}
  - name: "passes: a refused connection"
    matrix: *clients
    input: "{{ way }}"
    http_mocks: [{url: "*/bolts", error: connection}]
    expect: {error: {matches: "fetch failed|ECONNREFUSED"}}
  - name: "passes: a redirect is followed"
    matrix: {way: [fetch, axios]}
    input: "{{ way }}"
    http_mocks: [{url: "*/bolts", status: 303, headers: {location: /moved}}, {method: GET, url: "*/moved", text: eight}]
    expect: {answer: eight}
  - name: "passes: a client's own timeout"
    cases: [{way: fetch_in_time, said: TimeoutError}, {way: axios_in_time, said: ECONNABORTED}]
    input: "{{ way }}"
    http_mocks: [{url: "*/bolts", delay: 600, text: seven}]
    expect: {answer: "{{ said }}", seconds: {min: 5, max: 100}}
  - name: "fails: the agent swallows the refusal"
    description: |
      no mock answers
      src/world.ts:15
    input: swallowed
    expect: {answer: fine}
  - name: "fails: a socket"
    description: the agent tried to connect to 127.0.0.1
    input: socket
    expect: {answer: fine}
  - {name: "passes: embeddings are made up", input: embed, expect: {answer: 1536 true}}

  - name: "passes: the date and the zone, from the import on"
    matrix: {zone: ["+09:00", "+05:30", "-03:00", Z]}
    now: "2019-03-13T09:15:00{{ zone }}"
    turns:
      - {input: date, expect: {answer: "2019 9:15"}}
      - {input: date, now: "2021-03-13T19:45:00+02:00", expect: {answer: "2019 19:45"}}
  - {name: "passes: waiting is free", input: sleep, expect: {answer: rested, seconds: {min: 200, max: 300}}}
  - name: "fails: work that is left running is followed"
    description: pay.test/charge
    input: later
    http_mocks: [{url: "*/charge", optional: true}]
    expect: {http: [{url: "*/charge", times: 0}]}
  - {name: "passes: a sweeper", input: sweeper, expect: {answer: done, seconds: {max: 5}}}
  - {name: "fails: an error that nothing catches", description: background work raised SyntaxError, input: lost, expect: {answer: done}}
  - {name: "errors: a promise that never settles", description: waits for something that never comes, input: hang, expect: {answer: done}}
  - {name: "errors: an endless loop", description: ran past its timeout, input: spin, timeout: 1, expect: {answer: done}}
  - {name: "errors: an exit", description: tried to end its process, input: exit, expect: {answer: done}}

  - name: "passes: files are the test's own"
    repeat: 2
    input: write
    expect:
      answer: deep,moved.txt false
      files: {out/moved.txt: "first\nsecond\n", ~/note.txt: home, data: {exists: false}}
  - {name: "passes: a seeded file", input: read, files: {data/log.txt: seeded}, expect: {answer: seeded}}
  - name: "passes: a child has the test's files, and no real key"
    input: child
    expect: {answer: {contains: placeholder}, files: {key.txt: {exists: true}}}

  - name: "passes: modules, globals and variables start afresh"
    agent: ../src/stateful.ts:agent
    files: {.env: REGION=EU}
    repeat: 6
    input: Hi
    expect: {answer: 1 1 1 1 1 EU}
  - name: "passes: so do the settings of a library"
    agent: ../src/stateful.ts:inALibrary
    repeat: 3
    input: Hi
    expect: {answer: undefined}
  - {name: "passes: so does plain JavaScript", agent: ../plain/agent.js:default, repeat: 4, input: Hi, expect: {answer: Hi 1}}
  - name: "passes: so do Node's own objects"
    agent: ../src/stateful.ts:onNodesObjects
    matrix: {place: [global, process, prototype]}
    repeat: 2
    input: "{{ place }}"
    expect: {answer: undefined}
