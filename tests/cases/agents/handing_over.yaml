agent: ../../agents/handing_over.py:agent
templates:
  in_order:
    input: "{{ way }}"
    responses: [Meow, Woof]
    expect: {answer: Meow Woof}
    repeat: 5
tests:
  - name: "passes: a real wait puts two calls in order"
    use: in_order
    matrix:
      way:
        - queue_for_each_user
        - list_for_each_user
        - workers_one_after_the_other
        - client_from_a_pool
        - thread_future
        - semaphore
        - condition
        - future
        - async_semaphore
        - anyio_event
        - anyio_stream
        - anyio_start
        - future_set_by_a_thread
        - queue_fed_by_a_thread
        - event_set_by_a_callback
        - shield
        - portal
        - caller_then_portal
        - loop_in_a_thread
  - name: "passes: two debaters take turns"
    input: "{{ way }}"
    repeat: 5
    responses: [a, b, c, d, e, f]
    expect: {answer: a b c d e f}
    matrix: {way: [debate, async_debate, debate_by_condition]}
  - name: "fails: no wait puts the calls in order"
    description: |
      parallel branches compete for this response
      Give each response a when
    use: in_order
    matrix: &by_chance
      way:
        - numbered_workers
        - workers_of_an_object
        - shared_iterator
        - other_code_on_the_queue
        - nodes_on_a_queue
        - semaphore_as_a_lock
        - queue_as_a_lock
        - condition_as_a_lock
        - event_of_two_setters
        - async_lock
        - sign_before_the_call
        - future_set_by_a_timer
        - result_read_by_a_callback
        - gather_that_failed
        - portal_at_once
        - loop_in_a_thread_at_once
  - name: "passes: when tells those calls apart"
    input: "{{ way }}"
    responses: [{when: {prompt: dogs}, text: Woof}, {when: {prompt: cats}, text: Meow}]
    expect: {model_calls: 2}
    matrix: *by_chance
