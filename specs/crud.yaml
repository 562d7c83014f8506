# yaml-language-server: $schema=../schemas/spec.schema.json
# The steps are in the template `crud` of specrunner.yaml. Each test fills in its variables.
agent: agents/notes.py:agent
memory: server
context: {user_id: u1}
expect:
  sent: {system: {contains: Read a note before you quote it}}

tests:
  - name: A shopping list from start to end
    use: crud
    vars: {thing: note, title: shopping, first: milk, second: milk and eggs}

  - name: A note in Korean from start to end
    use: crud
    vars: {thing: note, title: 장보기, first: 우유, second: 우유와 달걀}
