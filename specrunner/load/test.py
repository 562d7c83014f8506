"""A test that is ready to run."""

import hashlib
import json
import os
import pickle
import re
from dataclasses import dataclass

from specrunner import masking
from specrunner.load.examples import Example
from specrunner.load.objects import resolve_objects
from specrunner.load.references import absolute_reference, shown_reference
from specrunner.matchers.model import as_written
from specrunner.matchers.values import settle
from specrunner.phrasing import as_json
from specrunner.result import Case
from specrunner.source import Place, Span, place_of
from specrunner.spec.settings import BuiltAgent, ObjectAgent
from specrunner.spec.test import INHERITED, Plan
from specrunner.spec.web import WebAgent
from specrunner.tree import KEY, KeyPath, Map, locate

_MAY_GO_UNUSED = ("context", "config", "store")


@dataclass(frozen=True, slots=True)
class Setup:
    """All that decides how a process is made ready. Tests with equal setups can share one."""

    target: str
    """The agent or the tool. For an agent made in YAML, its first tool."""
    folder: str
    is_tool: bool = False
    built: str = ""
    """An agent made in YAML, as JSON."""
    call: str | None = None
    """It is set when the target makes an object: the part of that object which is the agent, or nothing."""
    app_args: str | None = None
    """It is set when the target is a web app or makes one: the arguments for that, as JSON."""
    url: str = ""
    """That of a deployed agent, without any password or query. It has no target."""
    pythonpath: tuple[str, ...] = ()
    env: tuple[tuple[str, str | None], ...] = ()
    model: str = ""
    live: bool = False
    replays: bool = False
    has_own_memory: bool = False
    """The spec says that no server runs it, whatever a langgraph.json lists."""
    allow_hosts: tuple[str, ...] = ()
    files: str = ""
    """The `files` setting as JSON, as the agent may read them when it is imported."""
    now: str = ""
    """As text, since two equal moments may be in different zones."""
    zone: str = ""
    is_recorded: bool = False
    """Its tests are being recorded, or run at the time of a recording or a snapshot."""
    may_trace: bool = True


@dataclass(frozen=True, slots=True)
class Test:
    """One test, with its variables filled in."""

    case: Case
    setup: Setup
    path: str
    span: Span
    timeout: float
    skip: str | None
    real_models: bool
    packed_plan: bytes
    """Pickled, like the tree: as objects, ten thousand tests would take ten times the memory."""
    packed_tree: bytes
    is_scripted: bool = True
    """Whether it can run with no real model: at most, it has a judge."""
    row_digest: str = ""
    """Tells its row from the others, where the name has only a number that an inserted row would shift."""
    has_snapshot: bool = False
    known_bug: str | None = None
    example: Example | None = None

    @property
    def is_gated(self) -> bool:
        """Whether a pass rate counts it."""
        return not (self.skip or self.known_bug)

    @property
    def plan(self) -> Plan:
        return pickle.loads(self.packed_plan)  # type: ignore[no-any-return]

    @property
    def recording_path(self) -> str:
        folder, file = os.path.split(self.path)
        words = "-".join(re.findall(r"\w+", self.case.name.lower()))[:50]
        digest = hashlib.sha256(f"{file}::{self.case.name}".encode(errors="replace")).hexdigest()[:8]
        return os.path.join(folder, "_recordings", os.path.splitext(file)[0], f"{words}-{digest}.yaml")

    def places(self, paths: list[KeyPath]) -> list[Place]:
        tree = pickle.loads(self.packed_tree)
        return [place_of(locate(tree, self.span, path if path and path[0] in tree else ("name",))) for path in paths]


def shown_agent(setup: Setup) -> str:
    """What reports call the agent. Coverage is kept by this name, so two agents must not share one."""
    if setup.url:
        return setup.url
    if setup.built:
        parts = json.loads(setup.built)
        return f"built from {', '.join(map(shown_reference, parts['tools'] + parts['middleware'])) or 'a prompt'}"
    return "" if setup.is_tool else shown_reference(setup.target) + (f"().{setup.call}" if setup.call else "")


def resolve_references(plan: Plan, tree: Map, span: Span) -> Setup:
    """Make each path in the plan absolute, from the file that it was written in."""

    def folder(*at: str | int) -> str:
        return os.path.dirname(locate(tree, span, at)[0])

    def absolute(references: list[str], *at: str | int) -> list[str]:
        return [absolute_reference(each, folder(*at)) for each in references]

    expects: list[tuple[KeyPath, object]] = [((INHERITED, i), each) for i, each in enumerate(plan.inherited)]
    expects += [(("turns", i, "expect"), turn.expect) for i, turn in enumerate(plan.turns or ())]
    expects.append((("expect",), plan.expect))
    for at, expect in expects:
        if isinstance(expect, dict) and "python" in expect:
            expect["python"] = absolute(expect["python"], *at, "python")
    for key in plan.tool_mocks:
        if ":" in key:
            plan.mocked_functions[key] = absolute_reference(key, folder("tool_mocks", key, KEY))

    resolve_objects(plan, folder)
    plan.project_settings = [key for key in _MAY_GO_UNUSED if key in tree and locate(tree, span, (key,))[0] != span[0]]
    key, built, call = "tool" if plan.tool else "agent", "", None
    app_args = None
    if isinstance(plan.agent, BuiltAgent) and not plan.tool:
        tools, middleware = (absolute(getattr(plan.agent, part), key, part) for part in ("tools", "middleware"))
        built = as_json({"tools": tools, "middleware": middleware, "system_prompt": plan.agent.system_prompt})
        target = next(iter(tools + middleware), "")
    elif isinstance(plan.agent, ObjectAgent) and not plan.tool:
        target, call = absolute_reference(plan.agent.build, folder(key, "build")), plan.agent.call or ""
    elif isinstance(plan.agent, WebAgent) and not plan.tool:
        target = absolute_reference(plan.agent.app, folder(key, "app")) if plan.agent.app else ""
        app_args = as_json(settle(plan.agent.args)) if plan.agent.app else None
    else:
        target = absolute_reference(str(plan.tool or plan.agent), folder(key))
    for name, seed in plan.files.items():
        if seed.from_:
            seed.from_ = os.path.normpath(os.path.join(folder("files", name), os.path.expanduser(seed.from_)))
    seeds = as_written(plan.files)
    learn_secrets(plan)
    return Setup(
        target,
        # Only a module is looked for from the spec. Specs in many folders share one import of a file.
        "" if os.path.isabs(target) else folder(key),
        plan.tool is not None,
        built,
        call,
        app_args,
        re.sub(r"(?<=://)[^/]*@|[?#].*", "", plan.deployed_at or ""),
        tuple(os.path.normpath(os.path.join(folder("pythonpath"), each)) for each in plan.pythonpath),
        tuple(sorted(plan.env.items())),
        as_json(as_written(plan.models.agent)) if plan.models and plan.models.agent else "",
        plan.live,
        has_own_memory=plan.memory == "own",
        allow_hosts=tuple(plan.allow_hosts),
        files=as_json(seeds) if seeds else "",
        now=plan.now.isoformat() if plan.now else "",
    )


def learn_secrets(plan: Plan) -> None:
    if plan.redact:
        names, patterns = [each.name for each in plan.redact], [each.matches for each in plan.redact]
        masking.redact(filter(None, names), filter(None, patterns))
    masking.learn(plan.env)
    if plan.models:
        for model in filter(None, (plan.models.agent, plan.models.user, plan.models.judge)):
            masking.learn({"api_key": model.api_key})
