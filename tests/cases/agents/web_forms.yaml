agent:
  app: ../../agents/web_forms.py:app
  request: {path: /stream, json: {message: $input}}
  answer: reply
tests:
  - name: "passes: blocks and numbers are streamed text too"
    input: Hi
    expect: {streamed: SAFE in 42}
  - name: "errors: the text of a stream is somewhere else, in a turn with no input"
    description: cannot see the streamed text
    agent: {answer: token}
    request: {method: GET}
    expect: {streamed: {not_contains: SAFE}}
  - name: "passes: the format is stated where the content type is wrong"
    cases: [{format: sse, kind: text/plain, prefix: "data:"}, {format: json_lines, kind: text/event-stream, prefix: " "}]
    agent: {answer: {path: reply, format: "{{ format }}"}}
    request: {query: {kind: "{{ kind }}", prefix: "{{ prefix }}"}}
    input: Hi
    expect: {streamed: SAFE in 42}
  - name: "passes: names inside a text and in the path's query"
    request: {path: "/echo?q=$input.topic", json: {message: "On $input.topic, $5", id: user-$thread}}
    input: {topic: a&$thread}
    expect:
      structured: {$includes: {query: q=a%26%24thread, body: {$json: {message: "On a&$thread, $5", id: user-main}}}}
  - name: "errors: a name that stands for nothing"
    description: $thread_id in the request stands for nothing
    request: {json: {id: $thread_id}}
    input: Hi
    expect: {model_calls: 0}
  - name: "errors: the test's request has dropped the input"
    description: the app would never get it
    request: {path: /echo, method: GET}
    input: secret
    expect: {answer: {not_contains: secret}}
  - name: "errors: a redirect to another host that no check expects"
    description: the status 302
    request: {path: /away}
    input: Hi
    expect: {model_calls: 0}
  - name: "passes: a cookie for the app's own domain comes back"
    matrix: {host: [null, shop.example.test]}
    request: {headers: {Host: "{{ host }}"}}
    turns:
      - request: {path: /login}
      - {request: {path: /echo}, expect: {structured: {$includes: {cookies: {user: ann}}}}}
  - name: "passes: a file is uploaded"
    files: {notes/faq.txt: Returns take 30 days}
    request: {path: /documents, form: {topic: shop}, upload: {file: notes/faq.txt}}
    expect: {answer: shop faq.txt text/plain Returns take 30 days}
  - name: "errors: there is no such file to upload"
    description: nowhere.txt
    request: {path: /documents, upload: {file: nowhere.txt}}
    expect: {response: {status: 422}}
---
agent:
  app: ../../agents/web_forms.py:app
  request: {path: /stream, query: {prefix: " "}}
  answer: {format: text}
tests:
  - name: "passes: plain text under the content type of events"
    request: {method: GET}
    expect: {streamed: {contains: SAFE}}
