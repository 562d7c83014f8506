# yaml-language-server: $schema=../schemas/spec.schema.json
# `structured` is held to the schema that the agent asked for. This graph takes a mapping, not messages.
agent: agents/tickets.py:graph

tests:
  - name: Sends an urgent ticket to whoever is on call
    input: {ticket: I was charged twice and my rent is due today.}
    responses:
      - when: {node: classify}
        structured: {topic: billing, urgent: true}
      - when: {node: draft}
        text: We are looking into it.
    expect:
      state: {triage.topic: billing, queue: on call}
