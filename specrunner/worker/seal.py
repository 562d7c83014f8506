"""Keeps an agent's import and its tests from the network and from the user's files."""

import os
import queue
import threading
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle

from specrunner import seccomp
from specrunner.harness.project import Project
from specrunner.intercept import audit, children
from specrunner.intercept.files.private import PrivateFiles
from specrunner.intercept.imports import before_import
from specrunner.worker import attempts
from specrunner.worker.conversation import Conversation
from specrunner.worker.protocol import Prepare

_NATIVE_CLIENTS = ("psycopg", "psycopg2", "curl_cffi", "uvloop")


def hand_over_listener(connection: Connection) -> None:
    """Say whether the kernel will ask the main process about connections, and if so send it the listener."""
    installed: queue.Queue[int | None] = queue.Queue()

    def send() -> None:
        connection.send((listener := installed.get()) is not None)
        if listener is not None:
            send_handle(connection, listener, 0)
            os.close(listener)

    # Sending a descriptor is one of the calls that are asked about. A thread from before the filter is free.
    (sender := threading.Thread(target=send)).start()
    installed.put(seccomp.install())
    sender.join()


class Seal:
    """What stands around one agent."""

    def __init__(self, order: Prepare, project: Project, scratch: str, install_patches: Callable[[str], None]) -> None:
        self._order, self._scratch = order, scratch
        for client in _NATIVE_CLIENTS if order.proxy_port else ():
            before_import(client, partial(install_patches, client))
        self._name_this_process()
        self._files = PrivateFiles(project.root, scratch, order.setup.files)
        self._was_broken = False

    def _name_this_process(self) -> None:
        if self._order.proxy_port:
            children.use_proxy(self._order.proxy_port, self._order.setup.allow_hosts)

    def begin_test(self) -> None:
        self._name_this_process()
        self._files.begin_test()

    def note_attempt(self, conversation: Conversation) -> None:
        """Such a connection was refused with no word to the test, so whatever went wrong after it follows from it."""
        if audit.started_a_process and not self._order.setup.live:
            attempts.let_children_settle()
        if attempt := attempts.first_attempt(self._scratch, os.getpid()):
            self._was_broken, conversation.crash = True, None
            conversation.session.log.note_stop(attempt)

    def end_test(self) -> bool:
        """Whether this process can take another test."""
        return self._files.end_test() and not self._was_broken
