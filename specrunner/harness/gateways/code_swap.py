"""Mocks or watches a plain function by swapping its code, which also reaches every `from module import function`."""

import importlib
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from specrunner.harness.gateways.tool import RunningTool
from specrunner.harness.user_code import is_users_file
from specrunner.harness.user_imports import CannotLoad, dotted_name, import_file
from specrunner.load.references import split_reference
from specrunner.spec.world import ToolMock

stand_ins: dict[int, Callable[..., Any]] = {}


def under_every_name(reference: str) -> None:
    """Import a file now, so that a later import of it, by any name, cannot get an unmocked copy."""
    file = split_reference(reference).where
    if not os.path.isabs(file):
        return
    module = import_file(file)
    for root in [
        each for each in sys.path if each and file.startswith(os.path.join(each, "")) and is_users_file(each + os.sep)
    ]:
        name = dotted_name(file, root)
        package, _, last = name.rpartition(".")
        if name not in sys.modules and all(map(str.isidentifier, name.split("."))):
            with suppress(ImportError):
                if package:
                    setattr(importlib.import_module(package), last, module)
                sys.modules[name] = module


def innermost(target: Any) -> FunctionType:
    # Decorators stay real, as they do around a mocked tool: a retry on the function is part of what is tested.
    function = inspect.unwrap(getattr(target, "__func__", target))
    if not isinstance(function, FunctionType):
        raise CannotLoad(f"it is a {type(target).__name__}, not a Python function", "Name a function, or Class.method.")
    return function


def is_async(function: Any) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


def _yields(function: FunctionType) -> bool:
    return inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)


def is_replaced(target: Any) -> bool:
    return id(innermost(target)) in stand_ins


def _by_name(function: FunctionType, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    signature = inspect.signature(function)
    named: dict[str, Any] = {}
    for name, value in signature.bind(*args, **kwargs).arguments.items():
        if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            named |= value
        elif name not in ("self", "cls"):
            named[name] = value
    return named


def replaced(
    target: Any, start_run: Callable[[str, dict[str, Any]], RunningTool], output_of: Callable[[str, ToolMock], Any]
) -> AbstractContextManager[None]:
    """While this lasts, a mock answers for `target`."""
    function = innermost(target)

    def stand_in(*args: Any, **kwargs: Any) -> Any:
        with start_run(function.__name__, _by_name(function, args, kwargs)) as run:
            return run.returned(output_of(run.name, run.mock()))

    async def async_stand_in(*args: Any, **kwargs: Any) -> Any:
        with start_run(function.__name__, _by_name(function, args, kwargs)) as run:
            return run.returned(output_of(run.name, await run.mock_async()))

    return _swapped(function, async_stand_in if inspect.iscoroutinefunction(function) else stand_in)


def watched(target: Any, start_run: Callable[[dict[str, Any]], RunningTool]) -> AbstractContextManager[None]:
    """While this lasts, `target` runs as a tool."""
    function = innermost(target)
    if _yields(function):
        return nullcontext()
    real = _copy_of(function)

    def stand_in(*args: Any, **kwargs: Any) -> Any:
        with start_run(_by_name(function, args, kwargs)) as run:
            return run.returned(run.mock() if run.is_replaced else real(*args, **kwargs))

    async def async_stand_in(*args: Any, **kwargs: Any) -> Any:
        with start_run(_by_name(function, args, kwargs)) as run:
            return run.returned(run.mock() if run.is_replaced else await real(*args, **kwargs))

    return _swapped(function, async_stand_in if inspect.iscoroutinefunction(function) else stand_in)


def bypassed(
    function: FunctionType, applies: Callable[..., bool], instead: Callable[..., Any]
) -> AbstractContextManager[None]:
    """While this lasts, `instead` takes the calls whose arguments it `applies` to."""
    real = _copy_of(function)

    def stand_in(*args: Any, **kwargs: Any) -> Any:
        return (instead if applies(*args, **kwargs) else real)(*args, **kwargs)

    async def async_stand_in(*args: Any, **kwargs: Any) -> Any:
        return await result if inspect.isawaitable(result := stand_in(*args, **kwargs)) else result

    return _swapped(function, async_stand_in if inspect.iscoroutinefunction(function) else stand_in)


def _copy_of(function: FunctionType) -> FunctionType:
    copy = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


@contextmanager
def _swapped(function: FunctionType, stand_in: Callable[..., Any]) -> Iterator[None]:
    signature, real = inspect.signature(function), function.__code__
    stand_ins[id(function)] = stand_in
    function.__code__ = _stub(id(function), len(real.co_freevars), is_async(function), _yields(function))
    # LangChain reads a tool's signature to know what to inject.
    function.__signature__ = signature  # type: ignore[attr-defined]
    try:
        yield
    finally:
        function.__code__ = real
        del stand_ins[id(function)], function.__signature__  # type: ignore[attr-defined]


@lru_cache(maxsize=1024)
def _stub(number: int, free_variables: int, is_async: bool, yields: bool) -> CodeType:
    """Code of the same kind, with as many free variables, which Python requires."""
    free = ", ".join(f"free{index}" for index in range(free_variables))
    call = f"__import__('sys').modules[{__name__!r}].stand_ins[{number}](*args, **kwargs)"
    keyword, wait = ("async def", "await ") if is_async else ("def", "")
    body = f"for item in {call}: yield item" if yields else f"return {wait}{call}"
    source = f"def make({free}):\n {keyword} stub(*args, **kwargs):\n  [{free}]\n  {body}\n return stub"
    made: dict[str, Any] = {}
    exec(source, made)
    return made["make"](*range(free_variables)).__code__  # type: ignore[no-any-return]
