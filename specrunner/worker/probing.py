"""A probe, from its start to its report, inside a worker."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from types import FunctionType
from typing import Any, NoReturn

from specrunner.harness import function_mocks
from specrunner.harness.conversation import Conversation
from specrunner.harness.improviser import EveryToolMocked, Improviser
from specrunner.harness.langchain.agent import Agent
from specrunner.harness.langchain.outline import outline
from specrunner.harness.probe import Probe
from specrunner.harness.project import is_users_file
from specrunner.result import Finding
from specrunner.worker.playing import play
from specrunner.worker.protocol import Report


def play_probe(agent: Agent, conversation: Conversation, probe: Probe) -> Report:
    """The report's outline also has the tools that came to light only when they were offered to a model."""
    running = conversation.session

    def is_mocked(name: str) -> bool:
        built = agent.built or agent.last_built
        function = built.anatomy.functions.get(name) if built else None
        return name in running.real_tools or (function is not None and function_mocks.is_replaced(function))

    def refuse(name: str, arguments: dict[str, Any]) -> NoReturn:
        running.ledger.halt(Finding(f"the agent calls {name} itself and not as a tool, so it would run for real"))

    running.tool_mocks = EveryToolMocked(running.plan, running.ledger, probe)
    improviser = Improviser(running, probe, is_mocked)
    running.script = running.script if probe.keeps_script else improviser
    mocked = {reference.rpartition(":")[2].rpartition(".")[2] for reference in running.plan.mocked_functions}
    with ExitStack() as stack:
        for function in _code_of_tools(agent):
            if function.__name__ not in mocked and not function_mocks.is_replaced(function):
                stack.enter_context(function_mocks.replaced(function, refuse))
        report = play(agent, conversation)
    if not probe.keeps_script and (built := agent.built or agent.last_built):
        found = outline(built)
        tools = improviser.offered | {tool.name: tool for tool in found.tools}
        report.outline = replace(found, tools=tuple(tools.values()))
    return report


def _code_of_tools(agent: Agent) -> Iterator[FunctionType]:
    for tool in agent.built.anatomy.tools.values() if agent.built else ():
        for function in (getattr(tool, "func", None), getattr(tool, "coroutine", None)):
            if isinstance(function, FunctionType) and is_users_file(function.__code__.co_filename):
                yield function
