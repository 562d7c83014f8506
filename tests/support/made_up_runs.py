"""Runs that would take too long to come by: very large ones, and one with markup in every text."""

from specrunner.result import AgentCoverage, Case, Finding, Result, Run
from specrunner.source import Place
from specrunner.transcript import (
    Frame,
    HttpRequest,
    Message,
    ModelCall,
    NodeRun,
    ToolCall,
    ToolRun,
    Transcript,
    Verdict,
)

HOSTILE = """"'></pre></noscript></title></svg></script><img src=x onerror=alert(1)><script>alert(2)</script>{{ 7 }}"""


def run_of(tests, **parts):
    return Run(1, "1.0", "2026-03-25T10:00:00+09:00", 1.5, tuple(tests), **parts)


def large_run(size, tool_result="Seoul: sunny, 23C"):
    def result(number):
        question, answer = Message("user", "Weather?"), Message("assistant", f'It\'s "sunny" & <{number}>')
        asking = Message("assistant", "", tool_calls=(ToolCall("get_weather", {"city": "Seoul"}),))
        given = Message("tool", tool_result, "get_weather")
        seen = Transcript(
            (question, asking, given, answer),
            (
                ModelCall("gpt-4o", (Message("system", "Be brief."), question), reply=asking, start=0.1, end=0.2),
                ModelCall("gpt-4o", (asking, given), reply=answer, start=0.5, end=0.6, repeated=2),
            ),
            (ToolRun("get_weather", {"city": "Seoul"}, tool_result, start=0.3, end=0.4),),
            tuple(NodeRun(name, at, at / 5, at / 5 + 0.2) for at, name in enumerate(["model", "tools", "model"])),
        )
        return Result(Case("specs/many.yaml", f"Test {number}", "Test"), "passed", seconds=0.6, transcript=seen)

    return run_of(map(result, range(size)))


def hostile_run(copies=1, text=HOSTILE):
    message = Message(text, text, text, (ToolCall(text, {text: text}),))
    seen = Transcript(
        (message,),
        (ModelCall(text, (message,), (text,), error=text),),
        (ToolRun(text, text, text),),
        (NodeRun(text),),
        requests=(HttpRequest(text, text),),
    )
    finding = Finding(text, (), text, text, text, "check", (Frame(text, 1, text, text),), Place(text, 1, 9, 9, text))
    case = Case(text, text, text, tags=(text,), row=text)
    result = Result(
        case, "failed", (finding,), text, output=text, verdicts=(Verdict(text, False, text),), transcript=seen
    )
    coverage = AgentCoverage(text, {text: False}, {text: True}, {f"__start__ -> {text}": True})
    return run_of([result] * copies, gates=(result,), coverage=(coverage,))
