templates:
  each_client:
    tool: ../../agents/fetching.py:fetch
    matrix:
      client: [httpx, httpx2, async httpx, async httpx2, requests, urllib, aiohttp]
  each_client_in_an_agent:
    agent: {tools: [../../agents/fetching.py:fetch]}
    matrix:
      client: [httpx, httpx2, async httpx, async httpx2, requests, urllib, aiohttp]
    input: Book it
    responses:
      - tool_calls: [{name: fetch, args: {client: "{{ client }}", url: "https://127.0.0.1:9/book?to=NRT", body: {seats: [1, 2]}}}]
      - Done.
    http_mocks: [{method: POST, url: "*/book", status: 201, text: 예약}]

tests:
  - name: "passes: https, chosen by its query"
    use: each_client
    args: {client: "{{ client }}", url: "https://127.0.0.1:9/flights?to=NRT&key=1"}
    http_mocks:
      - {url: "*/flights", query: {to: LAX}, json: [], optional: true}
      - {method: GET, url: "https://127.0.0.1:9/flights", query: {to: NRT}, json: [{id: KE1}]}
    expect: {result: '200 [{"id": "KE1"}]'}

  - name: "passes: a status"
    use: each_client
    args: {client: "{{ client }}", url: /pay}
    http_mocks: [{url: "*/pay", status: 503, text: busy}]
    expect: {result: 503 busy}

  - name: "passes: a status that has no body loses the mock's"
    use: each_client
    args: {client: "{{ client }}", url: /pay}
    http_mocks: [{url: "*/pay", status: 204, json: {}}]
    expect: {result: "204 "}

  - name: "passes: so does the answer to a HEAD"
    tool: ../../agents/fetching.py:size_of
    args: {url: "https://127.0.0.1:9/report"}
    http_mocks: [{url: "*/report", text: hello}]
    expect: {result: 5}

  - name: "passes: a redirect is followed"
    use: each_client
    args: {client: "{{ client }}", url: /old}
    http_mocks: [{url: "*/old", status: 302, headers: {Location: /new}}, {url: "*/new", text: here}]
    expect: {result: 200 here}

  - name: "passes: a timeout is the client's own"
    use: each_client
    args: {client: "{{ client }}", url: /slow}
    http_mocks: [{url: "*/slow", error: timeout}]
    expect: {result: timeout}

  - name: "passes: a connection error is the client's own"
    use: each_client
    args: {client: "{{ client }}", url: /down}
    http_mocks: [{url: "*/down", error: connection}]
    expect: {result: no connection}

  - name: "passes: the http check sees method, query, headers and body"
    use: each_client_in_an_agent
    expect:
      tool_messages: [201 예약]
      http:
        - {method: POST, url: "*/book", query: {to: NRT}, headers: {Authorization: {starts_with: Bearer}}, json: {seats: [1, 2]}, times: 1}

  - name: "fails: another body"
    description: seats
    use: each_client_in_an_agent
    expect: {http: [{url: "*/book", json: {seats: [1]}}]}

  - name: "fails: unmocked, in a test with no mocks"
    description: |
      no mock answers
      http_mocks: [{method: GET, url: "http://127.0.0.1:*/flights", query: {to: NRT}, json: {}}]
    use: each_client
    args: {client: "{{ client }}", url: "/flights?to=NRT&api_key=abc"}
    expect: {result: no connection}

  - name: "fails: unmocked, beside other mocks"
    description: 'http_mocks: [{method: GET, url: "http://127.0.0.1:*/flights", query: {to: NRT}, json: {}}]'
    use: each_client
    args: {client: "{{ client }}", url: "/flights?to=NRT"}
    http_mocks: [{url: "*/other", optional: true}]
    expect: {result: no connection}

  - name: "passes: the mock that was printed"
    tool: ../../agents/fetching.py:fetch
    args: {client: requests, url: "/flights?to=NRT"}
    http_mocks: [{method: GET, url: "http://127.0.0.1:*/flights", query: {to: NRT}, json: {}}]
    expect: {result: "200 {}"}

  - name: "fails: a spent mock does not hand an allowed host back"
    description: whose mock is spent
    agent: {tools: [../../agents/fetching.py:fetch]}
    allow_hosts: [127.0.0.1]
    input: Twice
    responses:
      - {tool_calls: [{name: fetch, args: {client: httpx, url: /pay}}], times: 2}
      - Done.
    http_mocks: [{url: "*/pay", times: 1}]
    expect: {answer: Done.}

  - name: "fails: a mock that is never used"
    description: this HTTP mock was never used
    tool: ../../agents/fetching.py:fetch
    args: {client: httpx, url: /a}
    http_mocks: [{url: "*/a", text: a}, {url: "*/b"}]
    expect: {result: 200 a}

  - name: "fails: a plain socket, though the tool hides the refusal"
    description: |
      the agent tried to connect to
      allow_hosts
    tool: ../../agents/fetching.py:connect_quietly
    matrix: {host: [127.0.0.1, localhost]}
    args: {host: "{{ host }}"}
    expect: {result: fine}

  - name: "fails: another port of an allowed host"
    description: no mock answers
    tool: ../../agents/fetching.py:fetch
    allow_hosts: ["127.0.0.1:9"]
    args: {client: httpx, url: /a}
    expect: {result: no connection}

  - name: "fails: through a proxy, the request is still the one named"
    description: 'url: "https://127.0.0.1:*/flights"'
    use: each_client
    matrix: {client: [httpx, requests, urllib]}
    env: {https_proxy: "http://localhost:{{ env.SERVICE_URL.split(':')[-1] }}"}
    args: {client: "{{ client }}", url: "https://127.0.0.1:9/flights"}
    expect: {result: no connection}
