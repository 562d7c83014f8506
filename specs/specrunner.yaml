# yaml-language-server: $schema=../schemas/project.schema.json
# Settings here hold for every spec in this folder. crud.yaml uses this template.
templates:
  # Create, read, update and delete, with the tools create_<thing>, read_<thing> and so on.
  crud:
    turns:
      - input: "Save a {{ thing }} called {{ title }}: {{ first }}"
        responses:
          - tool_calls: [{name: "create_{{ thing }}", args: {title: "{{ title }}", text: "{{ first }}"}}]
          - Saved.
        expect:
          tool_messages: [{starts_with: Created}]
      - input: What does it say?
        responses:
          - tool_calls: [&read {name: "read_{{ thing }}", args: {title: "{{ title }}"}}]
          - Here it is.
        expect:
          tool_messages: ["{{ first }}"]
          sent: {prompt: {contains: "Save a {{ thing }} called {{ title }}"}}
      - input: "Change it to: {{ second }}"
        responses:
          - tool_calls: [{name: "update_{{ thing }}", args: {title: "{{ title }}", text: "{{ second }}"}}]
          - tool_calls: [*read]
          - Changed.
        expect:
          tool_messages: [{starts_with: Updated}, "{{ second }}"]
      - input: Delete it.
        responses:
          - tool_calls: [{name: "delete_{{ thing }}", args: {title: "{{ title }}"}}]
          - tool_calls: [*read]
          - Deleted.
        expect:
          tool_messages: [{starts_with: Deleted}, {starts_with: There is no}]
