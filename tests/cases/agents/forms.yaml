agent: ../../agents/forms.py:{{ form }}
tests:
  - name: "passes: keeps a conversation"
    memory: server
    matrix:
      form: [builder, compiled, with_own_memory, configured, retried, pydantic_state, dataclass_state, appended_state, other_key, list_state,
        prebuilt, async_middleware, async_hooked, chat_chain, history_chain, model, functional, with_history, of_messages,
        factory, builder_factory, async_factory, opened, opened_async, with_model, with_config, with_memory]
      stream: [false, true]
    stream: "{{ stream }}"
    turns:
      - {input: Hi, responses: [Hello there], expect: {messages: [user, {role: assistant, content: Hello there}]}}
      - {input: Hi, responses: [Hello there], expect: {message_count: 2, sent: {prompt: {ends_with: "Hi\nHello there\nHi"}}}}
      - {input: New, thread: other, responses: [Welcome], expect: {sent: {prompt: {not_contains: Hello}}}}
    expect: {message_count: 6, answer: Welcome, turn_count: 3}
  - name: "passes: answers a text"
    matrix:
      form: [chain, retrieval_chain, wrapped, functional_text, function, async_function, own_loop, generator, event_generator, protocol_events,
        returns_a_coroutine, assistant, assistant.ask, Service]
      stream: [false, true]
    stream: "{{ stream }}"
    input: Hi
    responses: [Hello there]
    expect: {answer: Hello there, message_count: 2, sent: {prompt: {ends_with: Hi}}}
---
agent: ../../agents/forms.py:compiled
tests:
  - name: "passes: a mapping builds an agent"
    agent: {tools: [../../agents/forms.py:shout], system_prompt: Be loud., middleware: [../../agents/forms.py:OnlyAsync]}
    input: Hi
    responses: [{tool_calls: [{name: shout, args: {text: hi}}]}, HI]
    expect: {tool_messages: [HI], sent: {system: Be loud., tools: [shout]}}
  - name: "passes: a factory gets the test's config"
    agent: ../../agents/forms.py:with_config
    config: {configurable: {tone: Be warm.}}
    input: Hi
    responses: [Hello]
    expect: {sent: {system: Be warm.}}
  - name: "passes: input as messages"
    input:
      - {role: system, content: Be brief.}
      - {role: human, content: Shout}
      - {role: ai, tool_calls: [{name: shout, args: {text: a}}]}
      - {role: tool, content: A}
    responses: [Done]
    expect: {messages: [system, user, assistant, tool, assistant], trajectory: [], sent: {message_count: 4}}
  - name: "passes: input as a mapping of messages"
    input: {messages: [{role: user, content: Hi}]}
    responses: [Hello]
    expect: {messages: [{role: user, content: Hi}, assistant]}
  - name: "passes: state that the output schema hides"
    agent: ../../agents/forms.py:quiz
    input: {question: Why?}
    responses: [Because]
    expect: {state: {answer: Because, draft: kept}}
  - name: "errors: a key that the input schema lacks"
    description: Did you mean question?
    agent: ../../agents/forms.py:quiz
    input: {qestion: Why?}
    expect: {error: {type: Exception}}
  - name: "errors: text for a graph without messages"
    description: "Its keys: question"
    agent: ../../agents/forms.py:quiz
    input: Why?
    expect: {model_calls: 0}
  - name: "fails: no answer to look at"
    description: "answer:"
    agent: ../../agents/forms.py:quiz
    input: {question: Why?}
    responses: [Because]
    expect: {answer: {not_contains: sorry}}
  - name: "passes: a chain with several variables"
    agent: ../../agents/forms.py:translator
    input: {language: Korean, text: Hi}
    responses: [안녕]
    expect: {answer: 안녕, sent: {system: Speak Korean.}}
  - name: "errors: text for a chain with several variables"
    description: "Its keys: language, text"
    agent: ../../agents/forms.py:translator
    input: Hi
    expect: {model_calls: 0}
  - name: "passes: a chain that parses JSON"
    agent: ../../agents/forms.py:json_chain
    matrix: {stream: [false, true]}
    stream: "{{ stream }}"
    input: Hi
    responses: [{structured: {mood: very good, score: 1}}]
    expect: {structured: {mood: very good, score: 1}}
  - name: "passes: the tasks of the functional API are nodes"
    agent: ../../agents/forms.py:functional
    input: Hi
    responses: [{when: {node: think}, text: Hello}]
    expect: {nodes: [functional, functional/think]}
  - name: "errors: a factory whose parameter is taken for the user's text"
    description: returned an agent, not an answer
    agent: ../../agents/forms.py:with_settings
    input: Hi
    expect: {answer: {not_contains: sorry}}
  - name: "errors: a factory with parameters that cannot be given"
    description: database, queue
    agent: ../../agents/forms.py:needs_two
    input: Hi
    expect: {error: {type: Exception}}
  - name: "errors: something that is no agent"
    description: which is no agent
    agent: ../../agents/forms.py:number
    input: Hi
    expect: {error: {type: Exception}}
  - name: "errors: a name that the file lacks"
    description: Did you mean compiled?
    agent: ../../agents/forms.py:complied
    input: Hi
    expect: {error: {type: Exception}}
  - name: "fails: a function returns a paused run"
    description: the graph was left paused
    agent: ../../agents/pausing.py:wrapped_review
    input: Hi
    expect: {model_calls: 0}
