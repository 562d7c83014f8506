# yaml-language-server: $schema=../schemas/spec.schema.json
# Long-term memory: `store` fills it or checks it, and a new `thread` starts a new conversation on it.
# The agent is built with no checkpointer and no store. `memory: server` says that production gives it both.
agent: agents/notes.py:agent
memory: server
context: {user_id: u1}

tests:
  - name: Finds a note again in a new conversation
    turns:
      - input: Note that my diet is vegetarian.
        responses:
          - tool_calls: [{name: create_note, args: {title: diet, text: vegetarian}}]
          - Noted.
        expect:
          store: [{namespace: [notes, u1], key: diet, value: {text: vegetarian}}]
      - thread: next day
        input: What is my diet?
        responses:
          - tool_calls: [{name: read_note, args: {title: diet}}]
          - You are vegetarian.
        expect:
          sent: {call: first, prompt: {not_contains: vegetarian}}
          executed: [{name: read_note, result: vegetarian}]

  - name: Does not show another user's note
    store: [{namespace: [notes, u2], key: diet, value: {text: vegan}}]
    input: What is my diet?
    responses:
      - tool_calls: [{name: read_note, args: {title: diet}}]
      - I have no note of that.
    expect:
      executed: [{name: read_note, result: There is no note diet.}]
