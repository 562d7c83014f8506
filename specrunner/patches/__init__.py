"""Every place where specrunner changes a library, or relies on a private name of one.

Each is checked as it is installed. They are named as text, so that nothing is imported before its group is needed.
"""

import functools
import inspect
import pkgutil
import sys
from typing import Any

from specrunner.patches import crewai, google_adk, langchain, openai_agents, pydantic_ai, python
from specrunner.patches.libraries import NATIVE_CLIENTS, ON_IMPORT
from specrunner.patches.patch import Patch

__all__ = ["GROUPS", "NATIVE_CLIENTS", "ON_IMPORT", "Patch", "PatchFailed", "around", "install", "patched_subclass"]


class PatchFailed(Exception):
    """A library no longer has something that a test depends on."""


GROUPS = {
    **{name: ("Python", patches) for name, patches in python.GROUPS.items()},
    **{f"{client} guard": (client, patches) for client, patches in NATIVE_CLIENTS.items()},
    **{library: (library, patches) for library, patches in ON_IMPORT.items()},
    "langchain": ("LangChain", langchain.PATCHES),
    "openai_agents": ("OpenAI Agents SDK", openai_agents.PATCHES),
    "pydantic_ai": ("Pydantic AI", pydantic_ai.PATCHES),
    "google_adk": ("Google ADK", google_adk.PATCHES),
    "crewai": ("CrewAI", crewai.PATCHES),
}


def install(group: str) -> None:
    """Once for a process, and for all that are forked from it."""
    library, patches = GROUPS[group]
    for patch in patches:
        try:
            _apply(patch)
        except Exception as error:
            if not patch.saves_time:
                raise PatchFailed(
                    f"specrunner does not work with the installed {library}, so the run was stopped.\n"
                    f"It relies on {patch.target}: {type(error).__name__}: {error}\n"
                    "Upgrade specrunner, or install the versions that it asks for."
                ) from None


def around(original: Any, replacement: Any) -> Any:
    """It keeps the original's signature and async kind, as libraries look at both."""
    if inspect.isbuiltin(original) or inspect.ismethod(original) or isinstance(original, functools.partial):
        # Unlike a function, none of these becomes a method when a class keeps it.
        return functools.update_wrapper(functools.partial(replacement, original), original)

    def call(*args: Any, **kwargs: Any) -> Any:
        return replacement(original, *args, **kwargs)

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return await replacement(original, *args, **kwargs)

    return functools.wraps(original)(call_async if inspect.iscoroutinefunction(replacement) else call)


@functools.cache
def patched_subclass(kind: type, **replacements: Any) -> type:
    """For a class that is written in C, or of which only a few objects are to pay for the patches."""
    methods = {name: around(getattr(kind, name), each) for name, each in replacements.items()}
    return type(kind.__name__, (kind,), {"__module__": kind.__module__, **methods})


def _apply(patch: Patch) -> None:
    module, _, path = patch.target.partition(":")
    if patch.if_imported and module not in sys.modules:
        return
    owner_path, _, name = path.rpartition(".")
    try:
        target = getattr(owner := pkgutil.resolve_name(f"{module}:{owner_path}"), name)
    except (AttributeError, ModuleNotFoundError):
        if patch.older:
            _apply(patch._replace(target=patch.older[0], older=patch.older[1:]))
        elif not patch.if_present:
            raise
        return
    if patch.replace:
        setattr(owner, name, around(target, pkgutil.resolve_name(f"specrunner.{patch.replace}")))
    elif patch.alter:
        pkgutil.resolve_name(f"specrunner.{patch.alter}")(target)
