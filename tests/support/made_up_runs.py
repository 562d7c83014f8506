"""Runs that would take too long to come by: very large ones, and one with markup in every text."""

from specrunner.result import AgentCoverage, Case, Finding, Gate, Result, Run
from specrunner.source import Place
from specrunner.transcript import (
    AppResponse,
    FoundDocument,
    Frame,
    HttpRequest,
    Message,
    ModelCall,
    NodeRun,
    Retrieval,
    ThreadTurn,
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


def long_run(calls, agents):
    """One test, in which agents with their own system prompts take turns at one conversation."""
    said, made = [], []
    for number in range(calls):
        said.append(Message("user", f"Question {number}"))
        prompt, reply = Message("system", f"Agent {number % agents}"), Message("assistant", f"Answer {number}")
        made.append(ModelCall("gpt-4o", (prompt, *said), reply=reply, start=number, end=number + 1))
        said.append(reply)
    seen = Transcript(tuple(said), tuple(made)).compacted()
    return run_of([Result(Case("specs/long.yaml", "Long", "Long"), "passed", transcript=seen)])


def hostile_run(copies=1, text=HOSTILE):
    message = Message(text, text, text, (ToolCall(text, {text: text}),))
    seen = Transcript(
        (message,),
        (ModelCall(text, (message,), (text,), agent=text, error=text, settings={text: text}),),
        (ToolRun(text, text, text),),
        (NodeRun(text),),
        requests=(HttpRequest(text, text), HttpRequest(text, text, body=text, start=0, tool=text)),
        streamed=text,
        app_responses=(AppResponse(text, 200, text=text),),
        retrievals=(Retrieval(text, text, found=(FoundDocument(text),)),),
        thread_turns=(ThreadTurn(text, 1, 0), ThreadTurn("other", 0, 0)),
    )
    finding = Finding(
        text, (), text, text, text, "check", (Frame(text, 1, text, text),), Place(text, 1, 9, 9, text), text
    )
    case = Case(text, text, text, tags=(text,), row=text, gates=(Gate(text, text, "1", 1),))
    result = Result(
        case, "failed", (finding,), text, output=text, verdicts=(Verdict(text, False, text),), transcript=seen
    )
    coverage = AgentCoverage(text, {text: False}, {text: True}, {f"__start__ -> {text}": True})
    return run_of([result] * copies, gates=(result,), coverage=(coverage,))
