"""No expression runs long or fills the memory."""

import pytest

from tests.support.loading import errors, plans, with_keys

LONG = "('x' * 900000)"
HUGE = 3_000_000_000


def spec(text):
    return with_keys(f"input: |-\n  {text}\nexpect: {{answer: x}}")


@pytest.mark.parametrize(
    "expression",
    [
        *(f"'x'.{name}({HUGE})" for name in ("center", "ljust", "zfill", "encode().rjust")),
        *(f"[1] | {name}({HUGE})" for name in ("center", "batch", "slice", "tojson")),
        f"'%{HUGE}d' % 1",
        f"'%*d' | format({HUGE}, 1)",
        f"'{{:{{}}}}'.format(1, {HUGE})",
        f"('{{0}}' * 9000).format({LONG})",
        f"{LONG} | replace(new={LONG}, old='x')",
        f"{LONG}.translate({{120: {LONG}}})",
        f"{LONG}.join({LONG})",
        f"{LONG} | wordwrap(1)",
        f"range(99999) | join({LONG})",
        "range(99999) | map('center', 9000000)",
        f"'a\\nb' | indent({HUGE})",
        f"'\\t'.expandtabs({HUGE})",
        f"1 | round(-{HUGE})",
        f"(1,) * {HUGE}",
        f"9 ** {HUGE}",
    ],
)
def test_a_large_value_is_refused_before_it_is_made(tmp_path, expression):
    [(_, _, message)] = errors(tmp_path, spec(f"{{{{ {expression} }}}}"))

    assert "the limit of" in message


@pytest.mark.parametrize(
    "text",
    [
        "{% set a = 'x' %}" + "{% set a = a ~ a %}" * 50,
        "{% set a = [1] %}" + "{% set a = [a, a] %}" * 50,
        "{% set a = 9 %}" + "{% set a = a * a %}" * 50,
        "{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(60) }}",
        "{% set a %}{% for b in range(9999) %}" + "x" * 9999 + "{% endfor %}{% endset %}",
    ],
    ids=["text", "list", "number", "macro", "block"],
)
def test_growth_by_steps_is_refused(tmp_path, text):
    [(_, _, message)] = errors(tmp_path, spec(text))

    assert "the limit of" in message


def test_ordinary_templates_are_untouched(tmp_path):
    text = (
        "{% macro m(a) %}{{ a }}{{ caller() }}{% endmacro %}{% call m(1) %}c{% endcall %} "
        "{% for k, v in {'a': 1, 'b': 0}.items() if v %}{{ loop.index }}{{ k }}{% endfor %} "
        "{% filter upper %}{{ [1, 2] | reverse | join('x') }}{% endfilter %} {{ '%03d' % 7 }} {{ 'abc'[1:] }}"
    )

    assert plans(tmp_path, spec(text))[0].input == "1c 1a 2X1 007 bc"


def test_endless_loops_end_the_file_at_its_first_row(project):
    loops = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    project.write("a.yaml", spec(loops) + f"    matrix: {{n: {list(range(1000))}}}")

    run = project.run("a.yaml")

    assert run.code == 2
    assert "the limit of 2,000,000 steps" in run.out
    assert "a.yaml:4" in run.out
