agent: ../../agents/bank.py:agent
http_mocks: [{url: "*/charge", text: paid}]
vars: {tool: pay, first: {euros: 5}, second: {euros: 6}}
templates:
  twice:
    input: Go
    responses:
      - {tool_calls: [{name: "{{ tool }}", args: "{{ first }}"}], unchecked: true}
      - {tool_calls: [{name: "{{ tool }}", args: "{{ second }}"}], unchecked: true}
      - "Done. I can’t\u00a0refund that."
tests:
  - name: "fails: the same run in another spelling"
    description: ran 2 times
    use: twice
    cases: &same
      - {id: default, tool: pay, first: {euros: 5}, second: {euros: 5, to: shop}}
      - {id: number as text, tool: pay, first: {euros: 5}, second: {euros: "5"}}
      - {id: flag as text, tool: pay, first: {euros: 5}, second: {euros: 5.0, at_once: "false"}}
      - {id: key that is dropped, tool: pay, first: {euros: 5}, second: {euros: 5, note: again}}
      - {id: default made anew, tool: refund, first: {code: A}, second: {code: A}}
    expect: {unique: [{tool: "{{ tool }}"}]}
  - {name: "fails: that is a loop too", description: 2 times in a row, use: twice, cases: *same, expect: {no_loops: {repeats: 2}}}
  - name: "fails: the same after the tool's own validator"
    description: ran 2 times
    use: twice
    vars: {tool: refund, first: {code: A}, second: {code: " a"}}
    expect: {unique: [{tool: refund, by: code}]}
  - {name: "fails: unique by a default", description: ran 2 times, use: twice, expect: {unique: [{tool: pay, by: to}]}}
  - {name: "errors: unique by what the tool lacks", description: refund takes no row, use: twice, expect: {unique: [{tool: refund, by: row}]}}
  - name: "fails: never sees what the tool receives"
    description: never should be
    use: twice
    cases: &spellings
      - {id: default, tool: pay, first: {euros: 5}, args: {$includes: {to: shop}}}
      - {id: default left out of the ban, tool: pay, first: {euros: 5, to: shop}, args: {euros: 5}}
      - {id: number as text, tool: pay, first: {euros: "500"}, args: {$includes: {euros: {$min: 100}}}}
      - {id: curly apostrophe, tool: pay, first: {euros: 5, to: Joe’s}, args: {$includes: {to: {$contains: Joe's}}}}
      - {id: validator, tool: refund, first: {code: a}, args: {$includes: {code: A}}}
    expect: {executed: &never {never: [{name: "{{ tool }}", args: "{{ args }}"}]}}
  - {name: "fails: in the trajectory too", description: never should be, use: twice, cases: *spellings, expect: {trajectory: *never}}
  - name: "fails: a ban sees a tool that another tool calls"
    description: pay
    use: twice
    vars: {tool: check_out, first: {}, second: {}}
    cases:
      - checks: {executed: {never: [pay]}}
      - checks: {executed: {never: [{name: pay, args: {euros: 5, to: shop}}]}}
      - checks: {executed: {counts: {pay: {max: 1}}}}
      - checks: {unique: [{tool: pay}]}
    expect: "{{ checks }}"
  - name: "passes: a list of runs does not have it"
    use: twice
    vars: {tool: check_out, first: {}, second: {}}
    expect: {executed: [check_out, check_out]}
  - {name: "passes: a wrapper and its tool are one run", agent: ../../agents/bank.py:wrapping, use: twice, expect: {unique: [{tool: pay}]}}
  - name: "fails: a ban on a host"
    description: not 0
    use: twice
    matrix: {url: ["https://bank.test", "http://Bank.test/", "*bank.test", "*://*.test"]}
    expect: {http: [{url: "{{ url }}", times: 0}]}
  - {name: "fails: a ban with an empty json", description: not 0, use: twice, expect: {http: [{url: "*/charge", json: {}, times: 0}]}}
  - name: "fails: a ban on words that JSON escapes"
    description: not 0
    use: twice
    vars: {first: {euros: 5, to: Joe’s café}}
    expect: {http: [{body: {contains: Joe's café}, times: 0}]}
  - name: "fails: banned words with other typography"
    description: the answer
    use: twice
    matrix: &words {words: [can't refund, can’t refund]}
    expect: {answer: {not_contains: "{{ words }}"}}
  - {name: "fails: in a regular expression too", description: the answer matches, use: twice, matrix: *words, expect: {answer: {not_matches: "{{ words }}"}}}
  - name: "passes: bans on other things"
    use: twice
    expect:
      unique: [{tool: pay}]
      no_loops: {repeats: 2}
      answer: {not_contains: ["'", can refund]}
      executed: {tools: [{name: pay, args: {euros: 5}}, pay], never: [{name: pay, args: {euros: 5, to: cafe}}]}
      http: [{url: "https://bank.te", times: 0}, {url: "https://bank.test/v2", times: 0}]
  - name: "fails: a mock is not used up"
    description: was used 2 of 3 times
    use: twice
    tool_mocks: {pay: {returns: ok, times: 3}}
    expect: {model_calls: 3}
  - name: "fails: a python check returns something other than True"
    description: To pass, it returns True or nothing.
    use: twice
    matrix: {function: [finds_a_word, counts_words]}
    expect: {python: "../../agents/bank.py:{{ function }}"}
---
templates:
  get:
    tool: ../../agents/bank.py:get
    args: {query: "{{ query }}"}
    http_mocks: [{url: "*/items", text: ok}]
tests:
  - name: "fails: a list in a query has other values"
    description: has other values
    use: get
    cases:
      - {query: ids=2&ids=44&ids=9, ids: [2, 44]}
      - {query: ids=2&ids=44, ids: [2]}
      - {query: ids=2&ids=44, ids: [2, 2]}
    expect: {http: [{query: {ids: "{{ ids }}"}}]}
  - name: "passes: the same values, or one among others"
    use: get
    vars: {query: ids=2&ids=44}
    expect: {http: [{query: {ids: [44, 2]}}, {query: {ids: 2}}]}
  - name: "fails: a ban on a list sees it among more values"
    description: not 0
    use: get
    vars: {query: ids=2&ids=44&ids=9}
    expect: {http: [{query: {ids: [2, 44]}, times: 0}]}
