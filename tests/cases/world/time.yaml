# The clock and its zone.
agent: ../../agents/waiting.py:run
now: 2026-03-13T09:00:00+09:00
tests:
  - name: "passes: waiting moves the date"
    input: an_hour_later
    expect: {answer: "2026-03-13 10:00 +0900, 01 UTC, imported 2026-03-13 09:00"}
  - name: "passes: a turn sets the clock and the zone, and they last"
    turns:
      - {input: now, now: "2026-03-20T23:30:00-03:30"}
      - {input: an_hour_later, expect: {answer: {contains: "2026-03-21 00:30 -0330"}}}
      - {input: now, now: "2026-04-01T08:00:00", expect: {answer: {contains: "2026-04-01 08:00 -0330"}}}
  - name: "passes: the clock and the zone of one test do not reach the next"
    input: now
    expect: {answer: "2026-03-13 09:00 +0900, 00 UTC, imported 2026-03-13 09:00"}
  - name: "passes: a time without a zone is in the zone of TZ"
    now: "2026-07-01T12:00:00"
    env: {TZ: "CET-1CEST,M3.5.0,M10.5.0/3"}
    input: now
    expect: {answer: "2026-07-01 12:00 +0200, 10 UTC, imported 2026-07-01 12:00"}
---
# Free waiting. A real wait would pass the timeout.
agent: ../../agents/waiting.py:run
tests:
  - name: "passes: all clocks agree"
    input: clocks_agree
    expect: {answer: "{10}", seconds: {min: 600}}
  - name: "passes: waiting is free"
    matrix: {way: [event, empty_queues, timer, join, pool, locks, scheduler, retries]}
    input: "{{ way }}"
    expect: {seconds: {min: 600, max: 630}}
  - name: "passes: waiting is free in an event loop"
    agent: ../../agents/waiting.py:arun
    input: timers
    expect: {seconds: {min: 600, max: 630}}
  - name: "passes: the clock does not jump while something can go on"
    matrix: {way: [computes, polls_a_child, hands_over]}
    input: "{{ way }}"
    expect: {seconds: 19}
  - name: "passes: nor does it in an event loop"
    agent: ../../agents/waiting.py:arun
    matrix: {way: [awaits_a_child, hands_over_to_threads]}
    input: "{{ way }}"
    expect: {seconds: 19}
  - name: "passes: an alarm signal still ends a sleep"
    input: alarm
    expect: {error: {type: ZeroDivisionError}}
---
# Slow services.
templates:
  clients:
    agent: "../../agents/waiting.py:{{ entry }}"
    input: "by_{{ client }}"
    cases:
      - {entry: run, client: httpx, error: httpx.ReadTimeout}
      - {entry: run, client: requests, error: requests.exceptions.ReadTimeout}
      - {entry: run, client: urllib, error: TimeoutError}
      - {entry: run, client: boto, error: botocore.exceptions.ReadTimeoutError}
      - {entry: arun, client: async_httpx, error: httpx.ReadTimeout}
      - {entry: arun, client: aiohttp, error: TimeoutError}
tests:
  - name: "passes: a client waits for a slow answer"
    use: clients
    http_mocks: [{url: "*/bolts", delay: 35, text: "7"}]
    expect: {answer: "7", seconds: {min: 35, max: 60}}
  - name: "passes: a client raises its own timeout"
    use: clients
    http_mocks: [{url: "*/bolts", delay: 600, text: "7"}]
    expect: {error: {type: "{{ error }}"}, seconds: {min: 40, max: 70}}
---
# Slow models and tools.
agent: ../../agents/waiting.py:agent
tests:
  - name: "passes: delays add up, and those of parallel tools do not"
    input: Any bolts?
    responses: [{tool_calls: [stock, stock], delay: 100}, {text: Seven., delay: 100}]
    tool_mocks: {stock: {returns: "7", delay: 100}}
    expect: {seconds: {min: 300, max: 330}}
  - name: "passes: the back-off after a rate limit is free"
    input: Any bolts?
    responses: [{error: {status: 429}, times: 2}, Seven.]
    expect: {answer: Seven., seconds: {min: 60, max: 90}}
  - name: "passes: a deadline ends the wait for a model"
    agent: ../../agents/waiting.py:with_deadline
    input: Any bolts?
    responses: [{text: Seven., delay: 600}]
    expect: {error: {type: TimeoutError}, model_calls: 1, seconds: {min: 40, max: 70}}
  - name: "passes: a slow mock of an async function does not block the event loop"
    agent: ../../agents/waiting.py:arun
    input: counts_twice
    tool_mocks: {"../../agents/waiting.py:count": {returns: 7, delay: 100}}
    expect: {answer: "[7, 7]", seconds: {min: 100, max: 130}}
  - name: "passes: a model's client raises its own timeout, after its retries"
    agent: ../../agents/waiting.py:ask
    cases:
      - {model: "openai:gpt-4o", error: openai.APITimeoutError, after: 80}
      - {model: "anthropic:claude-sonnet-4-5", error: anthropic.APITimeoutError, after: 80}
      - {model: "google_genai:gemini-2.5-flash", error: ReadTimeout, after: 40}
      - {model: "bedrock_converse:amazon.nova-pro-v1:0", error: botocore.exceptions.ReadTimeoutError, after: 80}
    env: {AWS_DEFAULT_REGION: us-east-1}
    input: "{{ model }}"
    responses: [{text: Seven., delay: 600}]
    expect: {error: {type: "{{ error }}"}, seconds: {min: "{{ after }}", max: 110}}
---
# Background work.
templates:
  leaves_work:
    agent: "../../agents/waiting.py:{{ entry }}"
    input: "{{ way }}"
tests:
  - name: "passes: background work is followed, and is no part of seconds"
    use: leaves_work
    cases:
      - {entry: run, way: charges_in_a_thread}
      - {entry: run, way: charges_by_timer}
      - {entry: run, way: charges_in_a_pool}
      - {entry: arun, way: charges_in_a_task}
      - {entry: arun, way: charges_by_callback}
    http_mocks: [{url: "*/charge"}]
    expect: {http: [{url: "*/charge", times: 1}], seconds: 30}
  - name: "passes: it is followed for five minutes"
    use: leaves_work
    cases: [{entry: run, way: charges_too_late}, {entry: arun, way: sweeps_in_a_task}]
    expect: {http: [{url: "*/charge", times: 0}], seconds: 30}
  - name: "fails: background work raises"
    use: leaves_work
    description: |
      background work raised ValueError: no such account
      raise ValueError("no such account")
    cases:
      - {entry: run, way: fails_in_a_thread}
      - {entry: run, way: fails_in_a_pool}
      - {entry: arun, way: fails_in_a_task}
      - {entry: arun, way: fails_in_a_gather}
      - {entry: arun, way: fails_in_a_callback}
    expect: {seconds: 30}
  - name: "passes: errors that the agent handles are its own affair"
    use: leaves_work
    cases: [{entry: run, way: handles_a_pool}, {entry: arun, way: handles_tasks}]
    expect: {answer: None}
---
agent: ../../agents/queue_worker.py:answer
http_mocks: [{url: "*/charge"}]
tests:
  - name: "passes: a worker from the import is followed, and its sweeper puts no time between turns or tests"
    repeat: 3
    turns:
      - {input: "0", expect: {answer: "0", http: [{url: "*/charge", times: 1}]}}
      - {input: "200", expect: {answer: "0", http: [{url: "*/charge", times: 1}]}}
