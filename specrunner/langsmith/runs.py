"""Makes the runs of a test, in LangSmith's sense, from the requests that its worker kept."""

import json
import pickle
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from specrunner import masking
from specrunner.harness.traffic import Outgoing
from specrunner.langsmith.service import Account

Run = dict[str, Any]
_WHO_ASKS = re.compile(r"(?!user-agent|accept|content-|host$|connection$|sec-fetch-).*")
_WITH_TEXT = ("name", "inputs", "outputs", "error", "extra", "events", "serialized", "tags")
# Older SDKs also send their client object, with its key.
_SENT = {
    *_WITH_TEXT, "id", "trace_id", "parent_run_id", "dotted_order", "session_id", "session_name",
    "reference_example_id", "run_type", "start_time", "end_time",
}  # fmt: skip
_STAMP = "%Y%m%dT%H%M%S%fZ"
_CLOCKS_AGREE = timedelta(hours=1)
# LangSmith takes about 20 MB at once.
_BATCH_BYTES = 10_000_000


def runs_by_account(requests: tuple[bytes, ...], started: datetime) -> dict[Account, list[Run]]:
    """Each run once, as it stood at the end. `started` is about when the test did."""
    found: dict[Account, dict[str, Run]] = {}
    for packed in requests:
        request: Outgoing = pickle.loads(packed)
        headers = sorted({name.lower(): value for name, value in request.headers}.items())
        account = Account(request.url, tuple(each for each in headers if _WHO_ASKS.fullmatch(each[0])))
        body, runs = json.loads(request.body), found.setdefault(account, {})
        for part in [body] if "id" in body else [*body.get("post", ()), *body.get("patch", ())]:
            given = {key: value for key, value in part.items() if value is not None and key in _SENT}
            runs.setdefault(part["id"], {}).update(given)
    return {account: _completed(runs, started) for account, runs in found.items()}


def _completed(by_id: dict[str, Run], started: datetime) -> list[Run]:
    # An end with no start is that of a run which the agent's import began.
    runs = [run for run in by_id.values() if "start_time" in run]
    # LangSmith would file a trace under the day of the agent's clock, which a spec or a recording may have set.
    shift = started - min((moment(run["start_time"]) for run in runs), default=started)
    shift = shift if abs(shift) > _CLOCKS_AGREE else timedelta()
    for run in runs:
        if "end_time" not in run:
            run |= {"end_time": run["start_time"], "error": "The test ended before this run did."}
        if "dotted_order" not in run:
            parent = by_id.get(run.get("parent_run_id", ""), {})
            own = dotted(moment(run["start_time"]), run["id"])
            run["dotted_order"] = ".".join(filter(None, [parent.get("dotted_order"), own]))
            run["trace_id"] = parent.get("trace_id", run["id"])
    for run in runs:
        run |= {key: (moment(run[key]) + shift).isoformat() for key in ("start_time", "end_time")}
        for event in (each for each in run.get("events", ()) if shift and "time" in each):
            event["time"] = (moment(event["time"]) + shift).isoformat()
        steps = [step.partition("Z") for step in run["dotted_order"].split(".")] if shift else []
        shifted = [dotted(datetime.strptime(f"{stamp}Z", _STAMP) + shift, name) for stamp, _, name in steps]
        run["dotted_order"] = ".".join(shifted) or run["dotted_order"]
    return runs


def moment(written: str | float) -> datetime:
    """The client for JavaScript may write milliseconds."""
    if not isinstance(written, str):
        return datetime.fromtimestamp(written / 1000, UTC)
    return (read := datetime.fromisoformat(written)).replace(tzinfo=read.tzinfo or UTC)


def dotted(start: datetime, run_id: str) -> str:
    return f"{start.strftime(_STAMP)}{run_id}"


def put_under(root: Run, runs: list[Run]) -> None:
    for run in runs:
        for key in ("session_name", "reference_example_id"):
            run.pop(key, None)
        run.setdefault("parent_run_id", root["id"])
        run["dotted_order"] = f"{root['dotted_order']}.{run['dotted_order']}"
        run |= {"trace_id": root["id"], "session_id": root["session_id"]}


def batches(runs: list[Run]) -> Iterator[dict[str, list[Run]]]:
    """The bodies that send these runs, with secrets masked."""
    # Under this key, the names of fields count as the agent's own.
    texts = masking.mask_within([{key: {"value": run[key]} for key in _WITH_TEXT if key in run} for run in runs])
    batch: list[Run] = []
    size = 0
    for run, masked in zip(runs, texts, strict=True):
        shown = run | {key: each["value"] for key, each in masked.items()}
        if (size := size + (own := len(json.dumps(shown)))) > _BATCH_BYTES and batch:
            yield {"post": batch}
            batch, size = [], own
        batch.append(shown)
    if batch:
        yield {"post": batch}
