tests:
  - name: "passes: tokens are counted without a download"
    tool: ../../agents/surroundings.py:count
    args: {text: twelve chars}
    expect: {result: 3 3}

  - name: "passes: tiktoken works without a download"
    tool: ../../agents/surroundings.py:round_trip
    args: {text: "Hello,  서울!\n"}
    expect: {result: "Hello,  서울!\n"}

  - name: "passes: a search finds the note that shares its words"
    tool: ../../agents/surroundings.py:search
    args: {query: which cat}
    expect: {result: the cat sleeps}

  - name: "passes: a completion model takes the script"
    agent: ../../agents/surroundings.py:completion
    input: Once upon
    responses: [a time]
    expect: {answer: a time, sent: {prompt: Once upon}}
