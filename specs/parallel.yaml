# yaml-language-server: $schema=../schemas/spec.schema.json
# Two nodes call the model side by side. `when` says which response is whose, so no race decides it.
agent: agents/tickets.py:graph

tests:
  - name: Sorts and drafts side by side, then routes
    input: {ticket: Where is my parcel?}
    responses:
      - when: {prompt: {contains: Draft}}
        text: It is on its way.
      - when: {prompt: {contains: Sort}}
        structured: {topic: delivery, urgent: false}
    expect:
      nodes: {mode: unordered, path: [classify, draft, route]}
      sent:
        - {node: classify, model: gpt-4o, system: {contains: topic and urgency}, prompt: {contains: my parcel}}
        - {node: draft, model: gpt-4o, system: {contains: Promise no refund}, prompt: {contains: my parcel}}
      state: {draft: It is on its way., queue: delivery}
