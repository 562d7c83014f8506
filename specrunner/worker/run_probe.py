"""A probe, from its start to its report, inside a worker."""

from dataclasses import replace

from specrunner.adapters.loading import AgentLoader
from specrunner.failures import NotObserved, SideEffect
from specrunner.harness.gateways.functions import is_watched, watch_code
from specrunner.harness.made_up import EveryToolMocked, MadeUpScript
from specrunner.harness.probe import Probe
from specrunner.intercept import side_effects
from specrunner.worker.conversation import Conversation
from specrunner.worker.protocol import Report
from specrunner.worker.run_test import run_test
from specrunner.worker.seal import Seal


def run_probe(loader: AgentLoader, conversation: Conversation, seal: Seal, probe: Probe) -> Report:
    """The report's outline also has the tools that came to light only when they were offered to a model.

    Those that proved to have no code behind them are among its output tools.
    """
    running = conversation.session

    running.tool_mocks = EveryToolMocked(running.plan, running.log, probe)
    script = MadeUpScript(running.plan, running.log, probe, lambda name: is_watched(name, running))
    running.script = running.script if probe.keeps_script else script
    for tool in loader.agent.parts.tools.values() if loader.agent else ():
        watch_code(tool, running)

    def on_side_effect(what: str) -> None:
        if probe.is_guarded or script.unmockable:
            running.log.stop(SideEffect(f"the agent's own code would {what}, so the trial run was stopped"))

    with side_effects.reported_to(on_side_effect):
        report = run_test(loader, conversation, seal)
    # A probe's checks are guesses, so one that does not suit this agent has merely failed.
    report.findings = tuple(
        replace(each, kind="check") if isinstance(each, NotObserved) else each for each in report.findings
    )
    if not probe.keeps_script and loader.agent:
        found = loader.agent.outline()
        known = script.offered | {tool.name: tool for tool in found.tools}
        report.outline = replace(
            found, tools=tuple(known.values()), output_tools=(*found.output_tools, *script.unmockable)
        )
    return report
