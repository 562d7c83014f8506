"""A probe, from its start to its report, inside a worker."""

from dataclasses import replace
from typing import Any, NoReturn

from specrunner.adapters.loading import AgentLoader
from specrunner.failures import NotObserved
from specrunner.harness.gateways import code_swap
from specrunner.harness.made_up import EveryToolMocked, MadeUpScript
from specrunner.harness.probe import Probe
from specrunner.harness.user_code import is_users_file
from specrunner.load.references import split_reference
from specrunner.result import Finding
from specrunner.worker.conversation import Conversation
from specrunner.worker.protocol import Report
from specrunner.worker.run_test import run_test


def run_probe(loader: AgentLoader, conversation: Conversation, probe: Probe) -> Report:
    """The report's outline also has the tools that came to light only when they were offered to a model."""
    running = conversation.session

    def is_mocked(name: str) -> bool:
        function = running.parts.functions.get(name)
        return name in running.parts.tools or (function is not None and code_swap.is_replaced(function))

    def refuse(name: str, given: Any) -> NoReturn:
        running.log.stop(Finding(f"the agent calls {name} itself and not as a tool, so it would run for real"))

    running.tool_mocks = EveryToolMocked(running.plan, running.log, probe)
    script = MadeUpScript(running.plan, running.log, probe, is_mocked)
    running.script = running.script if probe.keeps_script else script
    mocked = {split_reference(reference).name.rpartition(".")[2] for reference in running.plan.mocked_functions}
    tools = loader.agent.parts.tools.values() if loader.agent else ()
    for function in (each for tool in tools for each in tool.functions if is_users_file(each.__code__.co_filename)):
        if function.__name__ not in mocked and not code_swap.is_replaced(function):
            running.cleanup.enter_context(code_swap.replaced(function, refuse, refuse))
    report = run_test(loader, conversation)
    # A probe's checks are guesses, so one that does not suit this agent has merely failed.
    report.findings = tuple(
        replace(each, kind="check") if isinstance(each, NotObserved) else each for each in report.findings
    )
    if not probe.keeps_script and loader.agent:
        found = loader.agent.outline()
        known = script.offered | {tool.name: tool for tool in found.tools}
        report.outline = replace(found, tools=tuple(known.values()))
    return report
