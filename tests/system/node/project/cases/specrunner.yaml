templates:
  booking:
    input: Book Seoul
    responses: [{tool_calls: [{name: book, args: {city: Seoul}}]}, Done.]
