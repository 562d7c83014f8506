agent: ../../agents/parallel.py:{{ agent }}
templates:
  in_order:
    input: "{{ way }}"
    responses: [Meow, Woof]
    expect: {answer: Meow Woof}
tests:
  - name: "fails: work done at once competes for a script in order"
    description: &compete |
      parallel branches compete for this response
      Give each response a when
    use: in_order
    repeat: 3
    matrix: &at_once
      agent: [agent]
      way: [nodes, send, batch, runnable_parallel, runnable_parallel_streamed, pool, threads, thread_and_caller, tasks, tasks_overlapping]
  - name: "fails: async work done at once competes for a script in order"
    description: *compete
    use: in_order
    repeat: 3
    matrix: &async_at_once
      agent: [async_agent]
      way: [nodes, send, batch, runnable_parallel, runnable_parallel_streamed, gather, gather_threads, executor, create_task, ensure_future, task_group, as_completed, tasks]
  - name: "passes: when tells branches apart"
    use: in_order
    responses: &by_topic [{when: {prompt: dogs}, text: Woof}, {when: {prompt: cats}, text: Meow}]
    repeat: 3
    matrix: *at_once
    expect: &in_written_order {sent: [{call: 1, prompt: cats}, {call: 2, prompt: dogs}]}
  - name: "passes: when tells async branches apart"
    use: in_order
    responses: *by_topic
    repeat: 3
    matrix: *async_at_once
    expect: *in_written_order
  - name: "passes: work done in turn takes a script in order"
    use: in_order
    repeat: 3
    matrix:
      agent: [agent]
      way: [calls_in_turn, nodes_in_turn, batch_in_turn, pool_in_turn, pool_completed_in_turn, pool_waited, pool_left, threads_in_turn, thread_then_queue, tasks_in_turn, tasks_beside_an_idle_one, one_worker, thread_then_event, one_job_at_a_time]
  - name: "passes: async work done in turn takes a script in order"
    use: in_order
    repeat: 3
    matrix:
      agent: [async_agent]
      way: [calls_in_turn, nodes_in_turn, create_task_in_turn, wait_for_in_turn, executor_in_turn, tasks_in_turn, anyio_in_turn, one_worker, task_then_queue, gather_then_call]
  - name: "fails: work that came in order only by chance"
    description: *compete
    use: in_order
    repeat: 6
    cases: &by_chance
      - {id: queue, agent: agent, way: queue}
      - {id: simple queue, agent: agent, way: simple_queue}
      - {id: list, agent: agent, way: list}
      - {id: two producers, agent: agent, way: two_producers}
      - {id: item of another thread, agent: agent, way: other_threads_item}
      - {id: left running, agent: agent, way: left_running_by_a_tool}
      - {id: anyio, agent: async_agent, way: anyio}
      - {id: async queue, agent: async_agent, way: queue}
      - {id: task, agent: async_agent, way: task_and_caller}
      - {id: executor, agent: async_agent, way: executor_and_caller}
  - name: "passes: when settles that too"
    use: in_order
    responses: *by_topic
    cases: *by_chance
---
agent: ../../agents/parallel.py:side_by_side
tests:
  - name: "passes: one response serves both branches"
    input: {way: any}
    responses: [{text: Hello, times: 2}]
    expect: {state: {said: [Hello, Hello]}, nodes: [cats, dogs]}
  - name: "passes: a response with when stands before the one for the rest"
    repeat: 10
    input: {way: any}
    responses: [{when: {node: dogs}, text: Woof}, Meow]
    expect: {state: {said: [Meow, Woof]}}
  - name: "fails: the one for the rest stands first"
    description: |
      parallel branches compete for this response
      when: {node: cats}
    repeat: 10
    input: {way: any}
    responses: [Meow, {when: {node: dogs}, text: Woof}]
    expect: {state: {said: [Meow, Woof]}}
  - name: "fails: sub-agents under parallel tool calls compete"
    description: "when: {prompt: {contains: cats}}"
    agent: ../../agents/parallel.py:delegating
    repeat: 5
    input: Ask both
    responses:
      - &both {tool_calls: [{name: delegate, args: {topic: cats}}, {name: delegate, args: {topic: dogs}}]}
      - Meow
      - Woof
      - Done
    expect: {answer: Done}
  - name: "passes: sub-agents under parallel tool calls, told apart"
    agent: ../../agents/parallel.py:delegating
    repeat: 5
    input: Ask both
    responses:
      - *both
      - {when: {agent: lead}, text: Done}
      - {when: {agent: helper, prompt: dogs}, text: Woof}
      - {when: {agent: helper, prompt: cats}, text: Meow}
    expect: {tool_messages: [Meow, Woof], answer: Done, model_calls: 4}
  - name: "passes: sub-agents one after the other"
    agent: ../../agents/parallel.py:delegating
    input: Ask both
    responses:
      - tool_calls: [{name: delegate, args: {topic: cats}}]
      - Meow
      - tool_calls: [{name: delegate, args: {topic: dogs}}]
      - Woof
      - Done
    expect: {tool_messages: [Meow, Woof]}
