tests:
  - name: Weather: Seoul
    input: Hello
