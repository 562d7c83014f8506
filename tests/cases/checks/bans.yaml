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
      - {id: default from a factory, tool: send, first: {to: Al}, second: {to: Al, cc: [], bcc: [archive]}}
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
      - {id: factory, tool: send, first: {to: Al}, args: {to: Al, cc: []}}
      - {id: factory left out of the ban, tool: send, first: {to: Al, cc: [], bcc: [archive]}, args: {to: Al}}
      - id: factory inside an argument
        tool: send
        first: {to: Al, address: {city: Rome, street: Appia, notes: []}}
        args: {to: Al, address: {city: Rome, street: Appia}}
      - {id: text for the only argument, tool: remove, first: {path: /tmp}, args: {$contains: tmp}}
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
  - name: "fails: the upper end of a count sees it too"
    description: pay was run 2 times, not at most 1
    use: twice
    vars: {tool: check_out}
    responses: [{tool_calls: [{name: pay, args: {euros: 1}}]}, {tool_calls: [{name: check_out}]}, Done]
    expect: {executed: {counts: {pay: 1}}}
  - name: "fails: a tool calls itself"
    description: remove(path="/") was run
    use: twice
    vars: {tool: remove, first: {path: /a}, second: {path: /b}}
    expect: {executed: {never: [{name: remove, args: {path: /}}]}}
  - name: "fails: a wrapper changes the arguments"
    description: The tool receives that as pay(euros=105
    agent: ../../agents/bank.py:tipping
    use: twice
    expect: {executed: {counts: {pay: 2}, never: [{name: pay, args: {euros: {$min: 100}}}]}}
  - {name: "fails: a wrapper runs its tool again", description: ran 2 times, agent: ../../agents/bank.py:repeating, use: twice, expect: {unique: [{tool: pay}]}}
  - name: "errors: no call could match the ban"
    description: no call of send could match this
    use: twice
    matrix:
      args:
        - {cc: {$contains: boss}}
        - {cc: boss}
        - {cc: [5]}
        - {to: {$min: 100}}
        - {to: [Al]}
        - {to: {$includes: [Al]}}
        - {to: {$one_of: [1, 2]}}
        - {to: {$absent: true}}
        - {speed: quick}
        - {address: {ctiy: Rome}}
        - {address: {$equals: {city: Rome}}}
        - {stops: [{ctiy: Rome}]}
        - {grams: {stamp: {$length: 1}}}
    expect: {executed: {never: [{name: send, args: {$includes: "{{ args }}"}}]}}
  - name: "errors: the reason names the key inside an argument"
    description: |
      as its address takes no ctiy
      Did you mean city?
    use: twice
    expect: {trajectory: {never: [{name: send, args: {to: Al, address: {ctiy: Rome}}}]}}
  - name: "passes: some call could match the ban"
    use: twice
    vars: {tool: send, first: {to: Al}, second: {to: Bo}}
    matrix:
      args:
        - {cc: [{$contains: boss}]}
        - {bcc: {$length: 0}}
        - {to: {$one_of: [1, Cy]}}
        - {speed: {$starts_with: f}}
        - {address: {city: Rome}}
        - {stops: [{city: Rome}]}
        - {grams: {stamp: {$min: 1}}}
    expect: {executed: {never: [{name: send, args: {$includes: "{{ args }}"}}]}}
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
  visit:
    tool: ../../agents/bank.py:visit
    args: {url: "{{ url }}"}
    http_mocks: [{url: "*", text: ok}]
    expect: {http: [{url: "{{ ban }}", times: 0}]}
tests:
  - name: "fails: a ban on all of a host"
    description: not 0
    use: visit
    matrix:
      ban: ["https://bank.test/*", "*bank.test/*", "*//bank.test/*"]
      url: ["https://bank.test", "https://bank.test:8443/a", "http://bank.test/a"]
  - name: "fails: a ban on a path"
    description: not 0
    use: visit
    cases:
      - {ban: "https://bank.test/pay", url: "http://bank.test:8080/pay"}
      - {ban: "*/pay/*", url: "https://bank.test/pay/"}
      - {ban: "*pay", url: "https://bank.test/pay"}
      - {ban: "*localhost", url: "http://localhost:8080/pay"}
  - name: "passes: a ban on another address"
    use: visit
    cases:
      - {ban: "*pay", url: "https://quickpay/rates"}
      - {ban: "*pay", url: "https://bank.test/pay/rates"}
      - {ban: "*bank.test", url: "https://who.test/bank.test/owner"}
      - {ban: "https://bank.test/*", url: "https://bank.test.example/a"}
      - {ban: "https://bank.test:8443/*", url: "https://bank.test/a"}
      - {ban: "*/users/*", url: "https://bank.test/users"}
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
