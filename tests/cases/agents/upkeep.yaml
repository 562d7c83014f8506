agent: ../../agents/screened.py:agent
responses:
  - {when: {prompt: {contains: "Is this safe?"}}, text: SAFE}
  - {when: {prompt: {contains: Never asked}}, text: Unused}
tests:
  - name: "passes: a shared response answers in every turn, and is not counted"
    turns:
      - {input: A, responses: [{structured: {steps: [a]}}]}
      - {input: B, responses: [{structured: {steps: [b]}}]}
    expect: {model_calls: 2, sent: {call: 2, prompt: Plan B}, nodes: [guard, plan, guard, plan]}
  - name: "passes: sent picks its calls by node"
    input: A
    responses: [{structured: {steps: [a]}}]
    expect: {sent: {node: guard, prompt: "Is this safe? A"}}
  - name: "passes: the test's own response with a when comes first"
    input: A
    responses: [{when: {node: guard}, text: UNSAFE}]
    expect: {nodes: [guard], model_calls: 1}
  - name: "skips: a known bug"
    description: |
      SHOP-12
      the number of model calls is 1, not 5
    known_bug: SHOP-12
    input: A
    responses: [{structured: {steps: [a]}}]
    expect: {model_calls: 5}
  - name: "fails: a known bug that is fixed"
    description: "though it is marked as a known bug: SHOP-13"
    known_bug: SHOP-13
    input: A
    responses: [{structured: {steps: [a]}}]
    expect: {model_calls: 1}
  - name: "errors: a known bug whose spec is wrong"
    description: the agent has no node named gaurd
    known_bug: SHOP-14
    input: A
    responses: [{structured: {steps: [a]}}]
    expect: {nodes: {never: [gaurd]}}
---
agent: ../../agents/screened.py:agent
tests:
  - name: "fails: a new call takes a structured response"
    description: |
      this response seems meant for another call
      Is this safe? A
      responses: [{when: {prompt: {contains: "Is this safe?"}}, text:
    input: A
    responses: [{structured: {steps: [a]}}]
    expect: {nodes: {never: [plan]}}
