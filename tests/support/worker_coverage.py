"""A plugin for coverage.py, which `pyproject.toml` names. It is loaded in each process under `pytest --cov`.

A worker ends by SIGKILL, which leaves it no time to save what it has measured. It may be killed as soon as it has sent
an answer, so it saves before each.
"""

import os
import sys
from multiprocessing.connection import Connection

import coverage


def _saving_first(send):
    def save_and_send(*args):
        # Of specrunner's processes, only workers lead a session.
        if os.getsid(0) == os.getpid() and (measuring := coverage.Coverage.current()):
            measuring.get_data()
        return send(*args)

    return save_and_send


def coverage_init(registry, options):
    Connection.send = _saving_first(Connection.send)
    Connection.send_bytes = _saving_first(Connection.send_bytes)
    if "pytest" not in sys.modules:
        # specrunner would take these for the agent's code, see what they lead to change, and never reuse a worker.
        for name in (__name__, "tests.support", "tests"):
            del sys.modules[name]
