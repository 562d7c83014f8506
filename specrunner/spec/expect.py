"""The `expect` mapping, with a key for each check."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, Field, with_config
from typing_extensions import TypedDict

from specrunner.checks import CHECKS
from specrunner.matchers.model import STRICT, refuse


def _has_a_check(checks: dict[str, Any]) -> dict[str, Any]:
    return checks or refuse("expect has no check, so nothing could fail", hint="Add one, such as answer or trajectory.")


if TYPE_CHECKING:
    Checks = dict[str, Any]
else:
    _keys = {name: Annotated[check.takes, Field(description=check.doc)] for name, check in CHECKS.items()}
    Checks = with_config(STRICT)(TypedDict("Checks", _keys, total=False))
    Checks.__doc__ = "What must happen. Every check that fails is reported."

Expect = Annotated[Checks, AfterValidator(_has_a_check)]
