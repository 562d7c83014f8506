# yaml-language-server: $schema=../schemas/spec.schema.json
# Which model is called, and what it is told of each tool. `specrunner mutate` suggests such checks.

tests:
  - name: The weather agent describes its tools
    agent: agents/weather.py:agent
    input: Hello
    responses: [Hello!]
    expect:
      sent:
        descriptions: {get_weather: {contains: weather}, get_population: {contains: How many people}}

  - name: The notes agent describes its tools
    agent: agents/notes.py:agent
    memory: server
    context: {user_id: u1}
    input: Hello
    responses: [Hello!]
    expect:
      sent:
        model: gpt-4o
        descriptions:
          create_note: {contains: new note}
          read_note: {contains: text of a note}
          update_note: {contains: Replace}
          delete_note: {contains: Remove}

  - name: The travel agent describes its tools
    agent: agents/travel.py:agent
    input: Hello
    responses: [Hello!]
    expect:
      sent:
        model: gpt-4o
        descriptions:
          search_flights: {contains: Flights to an airport}
          select_flight: {contains: Hold a seat}
          add_passenger: {contains: who travels}
          pay: {contains: Charge the customer's card}
          send_confirmation: {contains: itinerary}
