"""A probe, from its start to its report, inside a worker."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from types import FunctionType
from typing import Any, NoReturn

from specrunner.adapters.langchain.agent import Agent
from specrunner.adapters.langchain.outline import outline
from specrunner.harness.model.made_up import EveryToolMocked, MadeUpScript
from specrunner.harness.probe import Probe
from specrunner.harness.tools import code_swap
from specrunner.harness.user_code import is_users_file
from specrunner.result import Finding
from specrunner.worker.conversation import Conversation
from specrunner.worker.protocol import Report
from specrunner.worker.run_test import play


def play_probe(agent: Agent, conversation: Conversation, probe: Probe) -> Report:
    """The report's outline also has the tools that came to light only when they were offered to a model."""
    running = conversation.session

    def is_mocked(name: str) -> bool:
        built = agent.built or agent.last_built
        function = built.anatomy.functions.get(name) if built else None
        return name in running.real_tools or (function is not None and code_swap.is_replaced(function))

    def refuse(name: str, arguments: dict[str, Any]) -> NoReturn:
        running.log.stop(Finding(f"the agent calls {name} itself and not as a tool, so it would run for real"))

    running.tool_mocks = EveryToolMocked(running.plan, running.log, probe)
    script = MadeUpScript(running, probe, is_mocked)
    running.script = running.script if probe.keeps_script else script
    mocked = {reference.rpartition(":")[2].rpartition(".")[2] for reference in running.plan.mocked_functions}
    with ExitStack() as stack:
        for function in _code_of_tools(agent):
            if function.__name__ not in mocked and not code_swap.is_replaced(function):
                stack.enter_context(code_swap.replaced(function, refuse))
        report = play(agent, conversation)
    if not probe.keeps_script and (built := agent.built or agent.last_built):
        found = outline(built)
        tools = script.offered | {tool.name: tool for tool in found.tools}
        report.outline = replace(found, tools=tuple(tools.values()))
    return report


def _code_of_tools(agent: Agent) -> Iterator[FunctionType]:
    for tool in agent.built.anatomy.tools.values() if agent.built else ():
        for function in (getattr(tool, "func", None), getattr(tool, "coroutine", None)):
            if isinstance(function, FunctionType) and is_users_file(function.__code__.co_filename):
                yield function
