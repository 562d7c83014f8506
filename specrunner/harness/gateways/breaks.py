"""What an adapter asks, to put in the breaks that only it can: those of a route, a node or a guard."""

from specrunner.harness import session
from specrunner.harness.mutation import Mutation
from specrunner.harness.parts import Parts


def of_this_node() -> Mutation | None:
    mutation = session.running and session.running.options.mutation
    is_of_a_node = mutation and mutation.kind in ("skip_branch", "skip_node")
    return (
        mutation if mutation and is_of_a_node and mutation.target == "/".join(session.current_branch().nodes) else None
    )


def pass_over_guard(parts: Parts, running: session.Session) -> None:
    if (mutation := running.options.mutation) and mutation.kind == "skip_guard" and mutation.target in parts.guards:
        for swap in parts.guards[mutation.target]():
            running.cleanup.enter_context(swap)
