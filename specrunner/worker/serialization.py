"""Packs a report for the main process, which has none of the agent's classes and must be shown none of its secrets."""

import enum
import io
import pickle
from dataclasses import replace
from typing import Any

from specrunner import masking
from specrunner.worker.protocol import Report

_KNOWN_THERE = ("builtins", "specrunner", "copyreg", "collections", "fractions")


class _Packer(pickle.Pickler):
    """A pickler that turns the agent's own objects into text."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) or type(value).__module__.partition(".")[0] in _KNOWN_THERE:
            return NotImplemented
        # Such as a node that is named by a member of an enum.
        return str, (str(value.value if isinstance(value, enum.Enum) else value),)


def _pickled(report: Report) -> bytes:
    _Packer(buffer := io.BytesIO()).dump(report)
    return buffer.getvalue()


def pack(report: Report) -> bytes:
    packed = _pickled(report)
    if not masking.is_in(packed):
        return packed
    # These are never shown, and a path must stay whole even if a password happens to spell part of it.
    masked = masking.mask_within(replace(report, steps=[]))
    return _pickled(replace(masked, libraries=report.libraries, files=report.files, steps=report.steps))
