"""Slips that would make a check hold whatever the agent does are refused."""

SLIPS = {
    "expect: {http: [{url: /pay, times: 0}]}": 'as in "*/pay"',
    "expect: {http: [{method: PSOT, times: 0}]}": "Did you mean POST?",
    "expect: {answer: {matches: 'sorry|'}}": "matches any text",
    "expect: {answer: {not_matches: /sorry/i}}": "ignore_case",
    'expect: {answer: {not_contains: "Sorry\\n"}}': "ends in a line break",
    "expect: {error: false}": "not true or false",
    "expect: {state: {total: {$gt: 3}}}": "Did you mean $min?",
    "expect: {structured: {$json_schema: {properties: {a: {minitems: 5}}}}}": "Did you mean minItems?",
    "cases: rows.csv, expect: {answer: {not_contains: '{{ banned }}'}}": "a space at one end",
    "vars: {want: a}, cases: [{wnat: b}], expect: {answer: '{{ want }}'}": "If it is meant as want",
}


def test_each_is_refused_with_its_remedy(project):
    tests = "".join(f"- {{name: t{number}, input: hi, {slip}}}\n" for number, slip in enumerate(SLIPS))
    project.write("rows.csv", "id,banned\n1,sorry \n")
    project.write("s.yaml", f"agent: a.py:agent\ntests:\n{tests}")

    run = project.run("validate", "s.yaml")

    assert run.code == 2
    assert [remedy for remedy in SLIPS.values() if remedy not in run.out] == []
