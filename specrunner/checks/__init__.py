"""The checks that can stand under `expect`."""

from specrunner.checks import (
    answer,
    budgets,
    ended,
    error,
    executed,
    files,
    http,
    interrupt,
    judge,
    message_count,
    messages,
    no_loops,
    nodes,
    python,
    response,
    result,
    retrievals,
    sent,
    snapshot,
    state,
    store,
    streamed,
    structured,
    tool_messages,
    trajectory,
    unique,
    workflow,
)
from specrunner.checks.check import Check

CHECKS: dict[str, Check] = {
    each.name: each
    for each in (
        error.error,
        answer.answer,
        streamed.streamed,
        message_count.message_count,
        messages.messages,
        tool_messages.tool_messages,
        trajectory.trajectory,
        executed.executed,
        budgets.model_calls,
        sent.sent,
        result.result,
        structured.structured,
        state.state,
        store.store,
        interrupt.interrupt,
        nodes.nodes,
        retrievals.retrievals,
        response.response,
        http.http,
        files.files,
        workflow.workflow,
        no_loops.no_loops,
        unique.unique,
        budgets.turn_count,
        budgets.tool_errors,
        budgets.tokens,
        budgets.seconds,
        judge.judge,
        ended.ended,
        python.python,
        snapshot.snapshot,
    )
}
TOOL_TEST_CHECKS = ("result", "error", "http", "retrievals", "files", "seconds", "python", "snapshot")


def applies(name: str, is_tool_test: bool, has_user: bool, is_live: bool) -> bool:
    """Whether a check that is set above a test means anything for it."""
    if name == "snapshot":
        return not (has_user or is_live)
    return name in TOOL_TEST_CHECKS if is_tool_test else name != "result" and (name != "ended" or has_user)
