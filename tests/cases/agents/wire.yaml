agent: ../../agents/wire.py:history
vars:
  strict: [openai, openai_responses, anthropic, bedrock_converse, bedrock]
  every: [openai, openai_responses, anthropic, gemini, bedrock_converse, bedrock, ollama]
templates:
  history:
    input: {provider: "{{ provider }}", history: "{{ history }}"}
    responses: [Fine.]
    expect: {answer: Fine.}
tests:
  - name: "passes: calls with their results"
    use: history
    matrix: {provider: "{{ every }}", history: [whole]}
    expect: {sent: {message_count: 4}}
  - name: "fails: a result without its call"
    description: |
      would refuse the agent's request
      is a tool result, and the call that it answers does not come before it
    use: history
    matrix: {provider: "{{ strict }}", history: [stray result]}
  - name: "fails: a call without its result"
    description: message 2 calls get_weather(city="Seoul"), and no result follows it
    use: history
    matrix: {provider: [openai, openai_responses, anthropic, gemini, bedrock_converse], history: [missing result]}
  - name: "fails: a message between a call and its result"
    description: no result follows it
    use: history
    matrix: {provider: [openai, anthropic], history: [message between]}
  - name: "passes: what a provider has no rule against"
    use: history
    cases:
      - {provider: ollama, history: stray result}
      - {provider: openai_responses, history: message between}
      - {provider: openai, history: only system}
      - {provider: openai, history: call first}
      - {provider: gemini, history: greeting first}
      - {provider: bedrock_converse, history: greeting first}
      - {provider: anthropic, history: 4 marks}
  - name: "fails: a history that starts with a call"
    description: message 2 calls a tool, and no message from the user comes before it
    use: history
    vars: {provider: gemini, history: call first}
  - name: "fails: a history that starts with the assistant"
    description: message 1 starts the conversation, and is not from the user
    input: {provider: bedrock_converse, history: greeting first, model_id: "us.amazon.nova-pro-v1:0"}
    responses: [Fine.]
    expect: {answer: Fine.}
  - name: "fails: a result that is a list"
    description: message 4 holds a list of something other than content blocks
    use: history
    matrix: {provider: [openai], history: [list of texts, list of rows]}
  - name: "fails: too many marks for the cache"
    description: it marks 5 blocks with cache_control
    use: history
    vars: {provider: anthropic, history: 5 marks}
  - name: "fails: a union with a discriminator"
    description: pet in the strict schema of the tool Owner uses oneOf
    agent: ../../agents/wire.py:owner
    input: openai
    responses: [Fine.]
    expect: {model_calls: 1}
  - name: "fails: only a system prompt"
    description: it has only a system prompt
    use: history
    matrix: {provider: [anthropic], history: [only system]}
  - name: "fails: an empty message"
    description: message 1 is empty
    use: history
    vars: {provider: anthropic, history: empty}
  - name: "fails: an agent's name with a space"
    description: message 2 has the name "Travel Agent"
    use: history
    vars: {provider: openai, history: spaced name}
  - name: "passes: a refusal that the script expects"
    agent: ../../agents/wire.py:mends_its_history
    input: Hi
    responses: [{error: {status: 400}}, Fine.]
    expect: {answer: Fine.}
  - name: "fails: a strict schema with open keys"
    description: by_city in the strict schema of the structured output allows keys that it does not name
    agent: ../../agents/wire.py:structured
    matrix: {provider: [openai, openai_responses]}
    input: {provider: "{{ provider }}", method: json_schema}
    responses: [{structured: {by_city: {}}}]
    expect: {model_calls: 1}
  - name: "fails: JSON mode without the word"
    description: no message has the word JSON
    agent: ../../agents/wire.py:structured
    input: {provider: openai, method: json_mode}
    responses: [{structured: {by_city: {}}}]
    expect: {model_calls: 1}
---
agent: ../../agents/wire.py:bound
vars: {call: {name: get_weather, args: {city: Seoul}}}
expect: {model_calls: 1}
tests:
  - name: "fails: a tool's name"
    description: the tool "get weather" has a name that is not allowed
    matrix: {provider: [openai, openai_responses, anthropic, gemini, bedrock_converse]}
    input: {provider: "{{ provider }}", name: get weather}
    responses: [Fine.]
  - name: "fails: the same beside a model's own fields"
    description: the tool "get weather" has a name that is not allowed
    input: {provider: bedrock_converse, name: get weather, model: {additional_model_request_fields: {thinking_budget: 5}}}
    responses: [Fine.]
  - name: "fails: a budget for thinking"
    description: its budget for thinking is out of range
    input: {provider: anthropic, model: {thinking: {type: enabled, budget_tokens: 10}}}
    responses: [Fine.]
  - name: "fails: thinking with a temperature"
    description: it turns thinking on, and sets a temperature
    cases:
      - {provider: anthropic, model: {temperature: 0, thinking: &thinking {type: enabled, budget_tokens: 1024}}}
      - {provider: bedrock_converse, model: {temperature: 0, additional_model_request_fields: {thinking: *thinking}}}
    input: {provider: "{{ provider }}", model: "{{ model }}"}
    responses: [Fine.]
  - name: "fails: thinking with a required tool"
    description: it turns thinking on, and requires a tool call
    input: {provider: anthropic, model: {thinking: *thinking}, raw: {tool_choice: {type: any}}}
    responses: [{tool_calls: ["{{ call }}"]}]
  - name: "fails: two tools of one name"
    description: it offers 2 tools named get_weather
    input: {provider: anthropic, copies: 2}
    responses: [Fine.]
  - name: "fails: parallel calls of no tools"
    description: it sets parallel_tool_calls, and offers no tools
    input: {provider: openai, copies: 0, options: {parallel_tool_calls: false}}
    responses: [Fine.]
  - name: "passes: text where the required tool may be the provider's own"
    cases:
      - {provider: openai_responses, tool: {type: web_search}, choice: {type: web_search}}
      - {provider: anthropic, tool: {type: web_search_20250305, name: web_search}, choice: any}
    input: {provider: "{{ provider }}", more: ["{{ tool }}"], options: {tool_choice: "{{ choice }}"}}
    responses: [Fine.]
  - name: "fails: text where a tool is required"
    description: "no model could give this response: the agent requires a call to"
    matrix: {provider: [openai, openai_responses, anthropic, gemini, bedrock_converse], choice: [any, get_weather]}
    input: {provider: "{{ provider }}", options: {tool_choice: "{{ choice }}"}}
    responses: [Fine.]
  - name: "passes: the same on purpose, or cut off"
    matrix: {response: [{text: Fine., unchecked: true}, {finish: length}, {refusal: Never.}]}
    input: {provider: openai, options: {tool_choice: any}}
    responses: ["{{ response }}"]
  - name: "fails: a call where none is allowed"
    description: its tool_choice is none
    cases: [{provider: openai, choice: none}, {provider: gemini, choice: none}, {provider: anthropic, choice: {type: none}}]
    input: {provider: "{{ provider }}", options: {tool_choice: "{{ choice }}"}}
    responses: [{tool_calls: ["{{ call }}"]}]
  - name: "fails: two calls where one is allowed"
    description: one tool call at a time
    matrix: {provider: [openai, openai_responses, anthropic]}
    input: {provider: "{{ provider }}", options: {parallel_tool_calls: false}}
    responses: [{tool_calls: ["{{ call }}", "{{ call }}"]}]
  - name: "fails: text past a stop sequence"
    description: to stop before "END"
    matrix: {provider: [openai, anthropic, gemini, bedrock_converse, ollama]}
    input: {provider: "{{ provider }}", stop: [END]}
    responses: [One END two]
  - name: "passes: settings and descriptions have the same names everywhere"
    cases:
      - {provider: openai, limit: max_tokens}
      - {provider: openai_responses, limit: max_tokens}
      - {provider: anthropic, limit: max_tokens}
      - {provider: bedrock_converse, limit: max_tokens}
      - {provider: ollama, limit: num_predict}
    input: {provider: "{{ provider }}", model: "{{ {'temperature': 0.5, limit: 77} }}"}
    responses: [Fine.]
    expect:
      sent:
        settings: {temperature: 0.5, max_tokens: {$max: 77}, stop: null}
        descriptions: {get_weather: The weather in a city.}
  - name: "passes: Gemini's too"
    input: {provider: gemini, model: {max_tokens: 77}, stop: [END], options: {tool_choice: auto}}
    responses: [Fine.]
    expect: {sent: {settings: {max_tokens: 77, stop: [END], tool_choice: auto}}}
  - name: "fails: a setting that was not sent"
    description: the temperature of model call 1
    input: {provider: openai}
    responses: [Fine.]
    expect: {sent: {settings: {temperature: 0}}}
  - name: "fails: the description of a tool that was not offered"
    description: did not offer get_wether
    input: {provider: openai}
    responses: [Fine.]
    expect: {sent: {descriptions: {get_wether: {not_contains: rain}}}}
---
vars: {every: [openai, openai_responses, anthropic, gemini, bedrock_converse, bedrock, ollama]}
tests:
  - name: "passes: a finish in the provider's own words"
    agent: ../../agents/wire.py:ending
    cases:
      - {provider: openai, finish: content_filter, word: content_filter}
      - {provider: openai_responses, finish: length, word: max_output_tokens}
      - {provider: anthropic, finish: length, word: max_tokens}
      - {provider: gemini, finish: content_filter, word: SAFETY}
      - {provider: bedrock_converse, finish: content_filter, word: content_filtered}
      - {provider: ollama, finish: length, word: length}
    input: "{{ provider }}"
    responses: [{text: Half, finish: "{{ finish }}"}]
    expect: {answer: "{{ word }}"}
  - name: "fails: a finish that the provider lacks"
    description: Ollama has no content_filter
    agent: ../../agents/wire.py:ending
    input: ollama
    responses: [{finish: content_filter}]
    expect: {model_calls: 1}
  - name: "passes: a request that turns thinking on gets some"
    agent: ../../agents/wire.py:thinks
    cases:
      - {provider: openai_responses, model: {reasoning: {effort: low, summary: auto}}}
      - {provider: anthropic, model: {thinking: {type: enabled, budget_tokens: 1024}}}
      - {provider: gemini, model: {include_thoughts: true}}
      - {provider: bedrock_converse, model: {additional_model_request_fields: {thinking: {type: enabled, budget_tokens: 1024}}}}
      - {provider: ollama, model: {reasoning: true}}
    input: {provider: "{{ provider }}", model: "{{ model }}"}
    responses: [Fine.]
    expect: {answer: {contains: [Let me think., Fine.]}}
  - name: "passes: a stream breaks with the script's own exception"
    agent: ../../agents/wire.py:streams
    matrix: {provider: "{{ every }}", is_async: [false, true]}
    input: {provider: "{{ provider }}", is_async: "{{ is_async }}"}
    responses: [{text: It is in, error: {type: BrokenPipeError, message: gone}}]
    expect: {answer: "It is in | BrokenPipeError: gone", model_calls: 1}
  - name: "passes: a stream breaks with the provider's error"
    agent: ../../agents/wire.py:streams
    matrix: {provider: "{{ every }}", is_async: [false, true]}
    input: {provider: "{{ provider }}", is_async: "{{ is_async }}"}
    responses: [{text: It is in, error: {status: 503, message: Too busy}}]
    expect: {answer: {starts_with: "It is in | ", contains: Too busy}, model_calls: 1}
  - name: "passes: an error has its code, and the SDK's retries take no time"
    agent: ../../agents/wire.py:streams
    matrix: {provider: [openai, openai_responses, anthropic, gemini, bedrock_converse], is_async: [false, true]}
    input: {provider: "{{ provider }}", is_async: "{{ is_async }}"}
    responses: [{error: {status: 503, code: our_own_code}}]
    expect: {answer: {contains: our_own_code}, model_calls: 1, seconds: {max: 20}}
  - name: "passes: the history that the server keeps counts as sent"
    agent: ../../agents/wire.py:remembered
    input: Weather in Seoul?
    responses: &remembered [{tool_calls: [{name: get_weather, args: {city: Seoul}}]}, Welcome.]
    expect: {sent: {call: last, prompt: {contains: [Weather in Seoul?, "Seoul: sunny"]}, message_count: 4}}
  - name: "fails: a call on the server has no result"
    description: no result follows it
    agent: ../../agents/wire.py:remembered
    input: skip
    responses: *remembered
    expect: {model_calls: 2}
  - name: "passes: a scripted call fetches no token"
    agent: ../../agents/wire.py:signs_in
    input: Hi
    responses: [One, Two]
    expect: {answer: One Two, sent: {call: first, model: ours}}
  - name: "passes: a team's own class on an SDK runs its code"
    agent: ../../agents/wire.py:on_the_sdk
    input: Hi
    responses: [Hello]
    expect: {answer: HELLO, sent: {prompt: "Politely: Hi"}, http: [{url: "*", times: 0}]}
  - name: "passes: such a class falls back on another model"
    agent: ../../agents/wire.py:falls_back
    input: Hi
    responses: [{error: {status: 429}}, Hello]
    expect: {answer: Hello, sent: {call: last, model: gpt-4o-mini}}
  - name: "passes: a mock answers what a class fetches first"
    agent: ../../agents/wire.py:behind_a_gateway
    input: whole
    http_mocks: [{url: "*/token", text: ours}]
    responses: [Hello]
    expect: {answer: Hello, http: [{url: "*/token", times: 1}]}
  - name: "fails: the rules hold for its call after that"
    description: would refuse the agent's request
    agent: ../../agents/wire.py:behind_a_gateway
    input: stray result
    http_mocks: [{url: "*/token", text: ours}]
    responses: [Hello]
    expect: {answer: Hello}
  - name: "passes: a mock of every address does not answer a call in another protocol"
    agent: ../../agents/wire.py:speaks_another_protocol
    input: Hi
    http_mocks: [{url: "*", optional: true}, {url: "http://*/*", optional: true}]
    responses: [One, " and two"]
    expect: {answer: One and two}
  - name: "passes: an HTTP mock answers a class that has no script"
    agent: ../../agents/wire.py:on_the_sdk
    input: Hi
    http_mocks: [{url: "*/chat/completions", json: {choices: [{message: {content: Mocked}}]}}]
    expect: {answer: MOCKED, http: [{url: "*/chat/completions", times: 1}]}
  - name: "passes: a script comes before a mock of every address"
    agent: ../../agents/wire.py:on_the_sdk
    input: Hi
    http_mocks: [{url: "*", optional: true}]
    responses: [Hello]
    expect: {answer: HELLO}
  - name: "passes: a known class that speaks another protocol gets plain replies"
    agent: ../../agents/wire.py:speaks_another_protocol
    input: Hi
    responses: [One, " and two"]
    expect: {answer: One and two, http: [{url: "*", times: 0}]}
  - name: "errors: a model that is answered where nothing can see"
    description: with no HTTP request that specrunner could see
    agent: ../../agents/wire.py:own_transport
    input: Hi
    expect: {model_calls: 0}
  - name: "passes: a call straight to an SDK is scripted"
    agent: ../../agents/wire.py:with_the_sdk
    input: Hi
    responses: [{tool_calls: [wipe]}]
    expect: {answer: tool_use, trajectory: [wipe], sent: {tools: [wipe]}}
  - name: "passes: a reply has the fingerprint that OpenRouter's SDK requires"
    agent: ../../agents/wire.py:keys_of_a_reply
    input: Hi
    responses: [Hello]
    expect: {answer: {contains: system_fingerprint}}
  - name: "passes: its retries after a timeout take one response"
    agent: ../../agents/wire.py:with_the_sdk
    input: Hi
    responses: [{text: Late, delay: 60}]
    expect: {error: {type: APITimeoutError}, model_calls: 1, seconds: {min: 15}}
  - name: "errors: the tools of such an agent cannot be seen"
    description: cannot see the tool runs
    agent: ../../agents/wire.py:with_the_sdk
    input: Hi
    responses: [{tool_calls: [wipe]}]
    expect: {executed: {never: [wipe]}}
  - name: "passes: made-up vectors have the real model's size"
    agent: ../../agents/wire.py:vector_sizes
    input: Hi
    expect: {answer: "[1536, 256, 3072, 768, 1024]"}
