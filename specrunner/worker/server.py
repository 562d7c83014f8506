"""A process that holds an agent: it imports it, runs jobs, and is forked for more of itself."""

import contextvars
import errno
import gc
import importlib
import os
import pickle
import platform
import random
import sys
import threading
import traceback
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from typing import Any

from specrunner import masking, patches
from specrunner.adapters.loading import AgentLoader
from specrunner.adapters.registry import Adapters
from specrunner.failures import OwnFault
from specrunner.harness import session
from specrunner.harness.event_log import EventLog
from specrunner.harness.gateways.live import ModelUnusable
from specrunner.harness.ordering import Branch
from specrunner.harness.user_code import is_users_module
from specrunner.intercept import audit, clock
from specrunner.intercept.imports import before_import
from specrunner.intercept.waiting import has_a_child
from specrunner.load.test import learn_secrets
from specrunner.usage import what_ran_out
from specrunner.worker import file_uses
from specrunner.worker.base import Base
from specrunner.worker.capture import Capture
from specrunner.worker.conversation import Conversation
from specrunner.worker.isolation.restore import RestorableSnapshot
from specrunner.worker.isolation.snapshot import Snapshot
from specrunner.worker.libraries import import_ahead, import_each, libraries_among, noting_imports
from specrunner.worker.lifetime import detach
from specrunner.worker.preparation import Preparation, is_self_contained, open_handles
from specrunner.worker.protocol import ImportStep, Job, Prepare, Report
from specrunner.worker.recorded_import import RecordedImport
from specrunner.worker.run_probe import run_probe
from specrunner.worker.run_test import check_models, load_failure, report_timeout, run_test
from specrunner.worker.seal import Seal, hand_over_listener
from specrunner.worker.serialization import pack
from specrunner.worker.timeouts import when_asked
from specrunner.worker.warm_up import warm_up


class Worker:
    """This process, as it answers the commands of the main process."""

    def __init__(self, connection: Connection, scratch: str, capture: Capture) -> None:
        self._connection, self._scratch, self._capture = connection, scratch, capture
        self._conversation: Conversation | None = None
        self._session_of_import: session.Session | None = None
        self._branch_of_import: Branch | None = None
        self._preparation: Preparation | None = None
        self._loader: AgentLoader | None = None
        self._snapshot: Snapshot | None = None
        self._roots: list[Any] = []
        self._base: Base | None = None
        self._watches_files = False
        self._dying: list[int] = []
        self._secrets_shared = 0

    def serve(self, targets: tuple[str, ...], asked: Connection | None) -> None:
        when_asked(self._report_timeout, asked)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._close_connection)
        # SDKs ask this at their first request. It starts a process, which in a test would cost the worker.
        platform.platform()
        self._install("files")
        self._install("threads")
        for library in patches.ON_IMPORT:
            before_import(library, partial(self._install, library))
        self._adapters = Adapters(self._install)
        self._adapters.load_likely(targets)
        self._connection.send(None)
        self._context = contextvars.copy_context()
        while True:
            command, argument = self._connection.recv()
            try:
                if command in ("preload", "unload"):
                    getattr(self, f"_on_{command}")(argument)
                    self._context = contextvars.copy_context()
                else:
                    # What the agent's import puts in a context variable goes with that import.
                    self._context.run(getattr(self, f"_on_{command}"), argument)
            except OSError as error:
                # What a test uses up is that test's error. Before one, the machine itself has too little.
                if command == "run":
                    raise
                self._connection.send(error)
                return

    def _install(self, group: str) -> None:
        """A failure ends the process at once, as an exception could be the agent's to catch, and to be blamed for."""
        try:
            patches.install(group)
        except patches.PatchFailed as error:
            self._connection.send(error)
            os._exit(1)

    def _close_connection(self) -> None:
        """A forked process must not hold its parent's connection open, or write to it."""
        self._connection.close()

    def _on_fork(self, argument: tuple[list[str], bool, list[int]]) -> None:
        libraries, warms_up, ended = argument
        try:
            handle = recv_handle(self._connection)
        except RuntimeError:
            # The handle is dropped on its way when this process may open no more.
            raise OSError(errno.EMFILE, os.strerror(errno.EMFILE)) from None
        self._dying = [pid for pid in (*self._dying, *ended) if not os.waitpid(pid, os.WNOHANG)[0]]
        if (libraries or warms_up) and not self._preload(libraries, warms_up):
            os.close(handle)
            self._connection.send(None)
            return
        gc.freeze()
        parent, pid = os.getpid(), os.fork()
        audit.started_a_process = False
        if pid:
            os.close(handle)
            self._connection.send(pid)
        else:
            detach(parent)
            self._dying = []
            self._connection = Connection(handle)
            self._capture = Capture(self._scratch)

    def _preload(self, libraries: list[str], warms_up: bool) -> bool:
        """Do here what each fork would do again. It gives whether this process can still be forked."""
        if self._base and not self._snapshot:
            return self._base.add(libraries)
        handles = open_handles()
        import_each(libraries)
        if warms_up:
            # The agent may have wrapped an SDK, and would then remember the calls.
            before = Snapshot(self._roots)
            warm_up(self._adapters)
            if not before.is_unchanged():
                return False
        if self._snapshot:
            self._snapshot = Snapshot(self._roots)
        return not self._snapshot or is_self_contained(handles)

    def _on_seal(self, guards_network: bool) -> None:
        hand_over_listener(self._connection, guards_network)

    def _on_reap(self, pid: int) -> None:
        self._connection.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))

    def _on_preload(self, order: Prepare) -> None:
        """Become a base. If a library forbids that, the report has it, and all that it has imported."""
        running, handles, unusable, is_a_base = self._begin(order.job).session, open_handles(), [], False

        def is_harmless() -> bool:
            return is_self_contained(handles) and not (running.depends_on_test or running.log.faults)

        with suppress(BaseException):
            self._begin_import(order)
            unusable = import_ahead(order.steps, is_harmless)
            is_a_base = not (unusable or has_a_child()) and is_harmless()
        running.cleanup.close()
        self._end()
        self._base = Base(order) if is_a_base else None
        self._send(Report(is_fresh=is_a_base), unusable)

    def _on_unload(self, nothing: None) -> None:
        """Become the base again. It is called outside the context that the agent has had."""
        assert self._base and self._preparation
        is_seen = self._base.sees_all_of(self._snapshot)
        self._loader = self._snapshot = self._session_of_import = self._preparation.recorded = None
        self._roots, self._context = [], contextvars.copy_context()
        self._end()
        self._send(Report(is_fresh=is_seen and self._base.unload()), [])

    def _on_prepare(self, order: Prepare) -> None:
        random.seed()
        modules, handles, seed = set(sys.modules), open_handles(), random.getstate()
        conversation, report = self._begin(order.job), Report()
        running = conversation.session
        try:
            self._begin_import(order)
            report.steps = self._import_agent(order)
        except BaseException as error:
            if not running.log.is_stopped:
                of_a_model = order.job.only_checks_models and (
                    isinstance(error, ModelUnusable) or self._adapters.default.is_about_a_model(error)
                )
                conversation.crash = load_failure(error, running, of_a_model=of_a_model)
        running.cleanup.close()
        if self._preparation and self._preparation.seal:
            self._preparation.seal.note_attempt(conversation)
        if conversation.crash:
            running.log.note(conversation.crash, "error")
        report.findings, report.depends_on_test = tuple(running.log.faults), running.depends_on_test
        self._session_of_import = running if running.depends_on_test else None
        # Threads that the import started go on beside every test.
        self._branch_of_import = running.log.root if threading.active_count() > 1 else None
        # Python seeds again after a fork, which would undo a seed that the agent set.
        self._seed = None if random.getstate() == seed else random.getstate()
        if not report.findings:
            self._snapshot = (RestorableSnapshot if order.restores else Snapshot)(self._roots)
            report.is_fresh = is_self_contained(handles) and not running.depends_on_test
        if order.checks_order and self._base and self._base.definitions.were_replaced_too_late():
            report.steps = []
        report.may_unload = self._may_unload()
        self._conversation = None
        self._send(report, [name for name in sys.modules if name not in modules])

    def _begin_import(self, order: Prepare) -> None:
        self._watches_files = order.watches_files
        self._preparation = self._preparation or Preparation(order, self._scratch, self._adapters, self._install)
        self._share_secrets()
        self._preparation.begin_import()
        importlib.invalidate_caches()

    def _import_agent(self, order: Prepare) -> list[ImportStep]:
        assert self._preparation
        with noting_imports() as steps:
            self._loader = AgentLoader(order.setup, self._preparation.project, self._adapters)
            self._roots = [agent.subject] if (agent := self._loader.agent) else []
            # A framework may work out each tool's schema on first use. Done here, no fork has to do it again.
            for tool in agent.parts.tools.values() if agent else ():
                with suppress(Exception):
                    tool.describe()
        import_each(order.libraries)
        return steps

    def _may_unload(self) -> bool:
        return (
            bool(self._base and self._base.can_unload) and threading.active_count() == 1 and not audit.started_a_process
        )

    def _end(self) -> None:
        self._conversation = None
        session.begin(None)
        clock.end()

    def _begin(self, job: Job) -> Conversation:
        running, self._session_of_import = self._session_of_import, None
        if running is None:
            log = EventLog(self._capture.announce, self._branch_of_import)
            session.begin(running := session.Session(pickle.loads(job.plan), job.options, self._adapters, log))
        if running.plan.redact:
            learn_secrets(running.plan)
        running.log.start_clock()
        self._conversation = Conversation(running)
        return self._conversation

    def _on_run(self, jobs: list[Job]) -> None:
        if not gc.isenabled():
            # What is frozen is never collected, so the agent could not be unloaded.
            if not (self._base and self._base.can_unload):
                gc.freeze()
            # Most of what a test allocates is freed by counting. The default looks for cycles far too often.
            gc.set_threshold(20_000)
            gc.enable()
        assert self._preparation and self._preparation.seal and self._snapshot
        seal, snapshot = self._preparation.seal, self._snapshot
        for job in jobs:
            seal.begin_test()
            is_single_use, started = self._session_of_import is not None, clock.real_seconds()
            if self._seed:
                random.setstate(self._seed)
            else:
                random.seed()
            try:
                report = contextvars.copy_context().run(self._run, job, seal, self._preparation.recorded)
            except OSError as error:
                report = Report((OwnFault(f"specrunner could not go on: {what_ran_out(error)}", kind="error"),))
            except Exception:
                cause = f"this is a fault in specrunner, not in the test:\n{traceback.format_exc()}"
                report = Report((OwnFault(cause, kind="error"),))
            report.seconds = clock.real_seconds() - started
            self._end()
            imported = snapshot.new_modules()
            is_sound = not (seal.was_broken or any(isinstance(each, OwnFault) for each in report.findings))
            is_used_up = not seal.end_test() or is_single_use or audit.started_a_process or not is_sound
            report.is_fresh = not is_used_up and (snapshot.is_unchanged() or snapshot.restore(imported))
            report.may_unload = is_sound and self._may_unload()
            self._send(report, imported)
            if not report.is_fresh:
                return

    def _run(self, job: Job, seal: Seal, recorded: RecordedImport | None) -> Report:
        conversation, loader = self._begin(job), self._loader
        assert loader
        clock.begin_test()
        if recorded:
            recorded.begin_test(conversation.session)
        conversation.session.log.start_clock()
        if job.only_checks_models:
            return check_models(loader, conversation.session)
        if job.probe:
            return run_probe(loader, conversation, seal, job.probe)
        report = run_test(loader, conversation, seal)
        if job.outlines and loader.agent:
            report.outline = loader.agent.outline()
        self._adapters.end_test()
        return report

    def _report_timeout(self, frame: Any) -> None:
        if self._conversation:
            self._send(report_timeout(self._conversation, self._capture.doing(), frame), [])

    def _send(self, report: Report, imported: list[str]) -> None:
        report.output, report.started_a_process = self._capture.take_output(), audit.started_a_process
        report.libraries = libraries_among(imported)
        if self._watches_files:
            for module in filter(is_users_module, map(sys.modules.get, imported)):
                file_uses.note(vars(module)["__file__"], "read")
            report.files = file_uses.take_new()
        self._capture.announce("")
        self._share_secrets()
        self._connection.send_bytes(pack(report))

    def _share_secrets(self) -> None:
        """The main process reads our output itself if we die, and must know what to mask in it."""
        if len(secrets := masking.known()) != self._secrets_shared:
            self._secrets_shared = len(secrets)
            self._connection.send(secrets)
