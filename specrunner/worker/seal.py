"""Keeps an agent's import and its tests from the network and from the user's files."""

import os
import queue
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from typing import Any

from specrunner import patches, seccomp
from specrunner.harness import session
from specrunner.harness.project import Project
from specrunner.intercept import audit, children
from specrunner.intercept.files.private import PrivateFiles
from specrunner.intercept.imports import before_import
from specrunner.result import Finding
from specrunner.worker import attempts
from specrunner.worker.conversation import Conversation
from specrunner.worker.protocol import Prepare


def hand_over_listener(connection: Connection, guards_network: bool) -> None:
    """Say whether the kernel will put its questions to the main process, and if so send it the listener."""
    installed: queue.Queue[int | None] = queue.Queue()

    def send() -> None:
        connection.send((listener := installed.get()) is not None)
        if listener is not None:
            send_handle(connection, listener, 0)
            os.close(listener)

    # Sending a descriptor is one of the calls that are asked about. A thread from before the filter is free.
    (sender := threading.Thread(target=send)).start()
    installed.put(seccomp.install(guards_network))
    sender.join()


class _Unseen(list[Any]):
    """The events of such a fork."""

    def __init__(self, tell: Callable[[Finding], None]) -> None:
        self._tell = tell

    def append(self, event: Any) -> None:
        cause = (
            "the agent made a request, or used a model or a tool, in a process of its own, where no check can see it"
        )
        self._tell(Finding(cause, hint="Mock the function that starts the process.", kind="error"))


class Seal:
    """What stands around one agent."""

    def __init__(self, order: Prepare, project: Project, scratch: str, install_patches: Callable[[str], None]) -> None:
        self._order, self._scratch = order, scratch
        # The kernel would stop curl_cffi too, but cannot tell which line of the agent called it.
        for client in patches.NATIVE_CLIENTS if order.proxy_port else ("curl_cffi",):
            before_import(client, partial(install_patches, f"{client} guard"))
        self._name_this_process()
        self._files = PrivateFiles(project.root, scratch, order.setup.files)
        attempts.give_roots(scratch, self._files.roots)
        self.was_broken = False
        self._running_in: int | None = os.getpid()
        """The worker, while the agent's code runs in it."""
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._report_to_worker)

    def _report_to_worker(self) -> None:
        """A fork that the agent makes has its own copy of the test's log, which nobody would read."""
        if self._running_in and session.running:
            log, tell = session.running.log, partial(attempts.note_attempt, self._scratch, self._running_in)
            vars(log).update(note=lambda finding, kind="fault": tell(replace(finding, kind=kind)), events=_Unseen(tell))

    def _name_this_process(self) -> None:
        if self._order.proxy_port:
            children.use_proxy(self._order.proxy_port, self._order.setup.allow_hosts)

    def begin_import(self) -> None:
        """For an import that follows that of the libraries, perhaps in a fork."""
        self._running_in = os.getpid()
        self._name_this_process()
        self._files.begin_import()

    def begin_test(self) -> None:
        self._running_in = os.getpid()
        self._name_this_process()
        self._files.begin_test()

    def note_attempt(self, conversation: Conversation) -> None:
        """It was refused with no word to the test, so whatever went wrong after it follows from it."""
        self._running_in = None
        if audit.started_a_process and not self._order.setup.live:
            attempts.let_children_settle()
        if attempt := attempts.first_attempt(self._scratch, os.getpid()):
            self.was_broken, conversation.crash = True, None
            conversation.session.log.note_stop(attempt, attempt.kind)

    def end_test(self) -> bool:
        """Whether the files are as the import left them."""
        return self._files.end_test()
