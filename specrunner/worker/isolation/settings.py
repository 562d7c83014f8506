"""The settings of the whole process, which an agent can change without holding any object."""

import asyncio
import calendar
import csv
import decimal
import gc
import locale
import logging
import os
import pickle
import signal
import socket
import ssl
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import chain, filterfalse
from operator import attrgetter, call
from typing import Any

from specrunner.intercept import agent_time, waiting
from specrunner.intercept.environment import replace_variables

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGALRM") if hasattr(signal, name)]
_HOOKS = ("excepthook", "displayhook", "unraisablehook", "stdin", "dont_write_bytecode")
_OF_TLS = ("check_hostname", "verify_mode", "verify_flags", "options", "minimum_version", "maximum_version")
_is_logger = partial(type.__instancecheck__, logging.Logger)
_GETTERS = (
    *(sys.getrecursionlimit, sys.getswitchinterval, sys.get_int_max_str_digits, sys.gettrace, sys.getprofile),
    *(socket.getdefaulttimeout, threading.enumerate, csv.field_size_limit, csv.list_dialects, calendar.firstweekday),
)
# Libraries keep these in globals that only a function of theirs sets.
_IN_MODULES = {
    "langchain_core.globals": ("_llm_cache", "_debug", "_verbose"),
    "urllib.request": ("_opener",),
    "agents.run": ("DEFAULT_AGENT_RUNNER",),
    "agents.tracing.setup": ("GLOBAL_TRACE_PROVIDER",),
    "agents.handoffs.history": ("_conversation_history_start", "_conversation_history_end"),
    "pydantic_ai.models": ("ALLOW_MODEL_REQUESTS",),
    "ssl": ("_create_default_https_context",),
    "openai": ("api_key", "base_url", "timeout", "max_retries", "default_headers"),
}
_OF_LIBRARIES: dict[str, Callable[[Any], object]] = {
    "sqlite3": lambda sqlite: (dict(sqlite.adapters), dict(sqlite.converters)),
    "agents.models._openai_shared": lambda shared: dict(vars(shared)),
    "crewai.hooks.dispatch": lambda dispatch: [list(each) for each in dispatch._global_hooks.values()],
    "numpy": lambda numpy: (numpy.geterr(), numpy.get_printoptions()),
    "numpy.random": lambda random: pickle.dumps(random.get_state()),
    "resource": lambda resource: resource.getrlimit(resource.RLIMIT_NOFILE),
}


def read_settings() -> list[Any]:
    try:
        folder = os.getcwd()
    except OSError:
        folder = ""
    os.umask(umask := os.umask(0o77))
    modules = sys.modules
    return [
        # The raw variables, as decoding them all would take longer than everything else here.
        *(dict(vars(os.environ)["_data"]), folder, umask, time.tzname, locale.setlocale(locale.LC_ALL)),
        *(list(sys.path), list(sys.meta_path), list(sys.argv), list(warnings.filters), list(gc.callbacks)),
        *map(call, _GETTERS),
        *attrgetter(*_HOOKS)(sys),
        *map(signal.getsignal, _SIGNALS),
        *((each, getattr(each, "closed", None)) for each in (sys.stdout, sys.stderr)),
        *map(repr, (decimal.getcontext(), decimal.DefaultContext)),
        *(vars(modules[name]).get(key) for name, keys in _IN_MODULES.items() if name in modules for key in keys),
        *(read(modules[name]) for name, read in _OF_LIBRARIES.items() if modules.get(name)),
        *(agent_time.skipped, waiting.has_connected),
        *_logging(),
    ]


def tls_settings(context: ssl.SSLContext) -> list[Any]:
    return [*(getattr(context, name) for name in _OF_TLS), context.cert_store_stats(), context.get_ciphers()]


def log_handlers() -> list[logging.Handler]:
    return [handler for logger in _configured_loggers() for handler in logger.handlers]


def _configured_loggers() -> Iterable[Any]:
    """With no loop in Python, as there are hundreds and this runs after every test."""
    loggers = [logging.root, *filter(_is_logger, logging.root.manager.loggerDict.values())]
    changed = (filter(attrgetter(name), loggers) for name in ("handlers", "level", "disabled", "filters"))
    return dict.fromkeys(chain(*changed, filterfalse(attrgetter("propagate"), loggers)))


def _logging() -> list[Any]:
    loggers = [
        (each, each.level, each.disabled, each.propagate, *each.filters, *each.handlers)
        for each in _configured_loggers()
    ]
    return [logging.root.manager.disable, logging.getLogRecordFactory(), loggers]


class SavedSettings:
    """Those that nearly every app changes, and that can be put back."""

    def __init__(self) -> None:
        self._variables, self._folder = dict(os.environ), os.getcwd()
        self._lists = [(each, list(each)) for each in (sys.path, sys.argv)]
        self._filters = list(warnings.filters)
        self._loggers = {
            each: (each.level, each.disabled, each.propagate, list(each.filters), list(each.handlers))
            for each in _configured_loggers()
        }

    def put_back(self) -> None:
        replace_variables(self._variables)
        with suppress(OSError):
            os.chdir(self._folder)
        for now, then in self._lists:
            now[:] = then
        if warnings.filters != self._filters:
            warnings.resetwarnings()
            vars(warnings)["filters"][:] = self._filters
        kept = [handler for *_, handlers in self._loggers.values() for handler in handlers]
        for handler in log_handlers():
            if handler not in kept:
                handler.close()
        for logger in {*_configured_loggers(), *self._loggers}:
            level, logger.disabled, logger.propagate, *lists = self._loggers.get(logger, (0, False, True, [], []))
            logger.filters[:], logger.handlers[:] = lists
            if logger.level != level:
                logger.setLevel(level)


class Leftovers:
    """What even a stateless agent changes: rounding sets decimal's flags, and asyncio.run unsets the loop."""

    def __init__(self) -> None:
        self._flags = dict(decimal.getcontext().flags)
        self._policy = vars(asyncio.events).get("_event_loop_policy")
        self._of_thread = dict(_loop_of_thread(self._policy))
        self.loop = self._of_thread.get("_loop")
        """One that the agent's import has set. It is put back, so it must be watched."""

    def clear(self) -> None:
        decimal.getcontext().flags = self._flags
        vars(asyncio.events)["_event_loop_policy"] = self._policy
        (of_thread := _loop_of_thread(self._policy)).clear()
        of_thread.update(self._of_thread)


def _loop_of_thread(policy: object) -> dict[str, Any]:
    """The public way to read a thread's event loop makes one."""
    return getattr(getattr(policy, "_local", None), "__dict__", {})
