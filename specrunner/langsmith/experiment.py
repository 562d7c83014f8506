"""An experiment: the runs of one test over the rows of one dataset."""

import json
import threading
import uuid
from datetime import datetime, timedelta
from typing import Any

from specrunner import masking
from specrunner.langsmith.runs import Run, dotted, moment, put_under
from specrunner.langsmith.scores import Score
from specrunner.langsmith.service import Failure, Service
from specrunner.load.examples import Example
from specrunner.phrasing import counted
from specrunner.result import Result


class Experiment:
    """It is made in LangSmith when its first result is there, so a run that has none leaves nothing behind."""

    def __init__(self, name: str, example: Example, metadata: dict[str, Any]) -> None:
        self.name, self._example = masking.mask(name), example
        self._metadata = masking.mask_within(metadata | {"dataset_version": example.version})
        self._project: Any = None
        self._refusal: Failure | None = None
        self._lock = threading.Lock()
        self.tests: set[str] = set()
        self.sent: set[str] = set()

    def open(self, service: Service) -> str:
        """Its id."""
        with self._lock:
            if self._refusal:
                raise self._refusal
            try:
                self._project = self._project or self._make(service)
            except Failure as failure:
                self._refusal = None if failure.is_general else failure
                raise
        return str(self._project.id)

    def _make(self, service: Service) -> Any:
        dataset, dataset_id = self._example.dataset, self._example.dataset_id
        try:
            with service.asking():
                return service.client.create_project(
                    self.name, metadata=self._metadata, reference_dataset_id=dataset_id
                )
        except Failure as failure:
            if failure.status == 404:
                raise Failure(f"This workspace has no dataset {dataset}. Pull the rows again.", 404) from None
            if failure.status != 409:
                raise
        # Another shard made it, or an earlier try whose answer was lost.
        with service.asking():
            project = service.client.read_project(project_name=self.name)
        if str(project.reference_dataset_id) != dataset_id:
            raise Failure(f"{self.name} is there already, and is no experiment on {dataset}.", 409)
        return project

    def note_gap(self, service: Service) -> None:
        """Its averages would otherwise pass for those of all the rows."""
        missing = counted(len(self.tests - self.sent), "test")
        description = f"Incomplete: it lacks {missing}. They were skipped, not run or not sent."
        with service.asking():
            service.client.update_project(self._project.id, description=description, metadata=self._metadata)

    @property
    def summary(self) -> str:
        sent = f"{len(self.sent):,} of {counted(len(self.tests), 'test')} sent"
        if not self.sent:
            return f"No experiment for {self._example.test}: {sent}."
        page = f"datasets/{self._example.dataset_id}/compare?selectedSessions={self._project.id}"
        return f"Experiment {self.name}: {sent}.\n  {self._project.url.partition('projects/p/')[0]}{page}"


def root_run(result: Result, example: Example, experiment: str, below: list[Run], started: datetime) -> Run:
    """One run stands for the example, whatever the agent's framework and however many turns it had."""
    start = min([started, *(moment(run["start_time"]) for run in below)])
    end = max([started + timedelta(seconds=result.seconds), *(moment(run["end_time"]) for run in below)])
    run_id, seen, inputs = str(uuid.uuid4()), result.transcript, json.loads(example.inputs)
    outputs = {"answer": seen.answer, "structured": seen.structured, "result": seen.result} if seen else {}
    root: Run = {
        "id": run_id,
        "trace_id": run_id,
        "dotted_order": dotted(start, run_id),
        "session_id": experiment,
        "reference_example_id": example.id,
        "name": result.case.name,
        "run_type": "chain",
        "start_time": start.isoformat(),
        "end_time": end.isoformat(),
        "inputs": inputs if isinstance(inputs, dict) else {"input": inputs},
        "outputs": {name: value for name, value in outputs.items() if value is not None},
        "tags": list(result.case.tags),
        "extra": {"metadata": {"test": result.case.id, "outcome": result.outcome}},
    }
    if result.metrics:
        root["extra"]["metadata"]["model_source"] = result.metrics.model_source
    if error := next((each.cause for each in result.findings if each.kind == "error"), None):
        root["error"] = error
    put_under(root, below)
    return root


def feedback(root: Run, score: Score) -> dict[str, Any]:
    return {
        "id": str(uuid.uuid4()),
        "run_id": root["id"],
        **{key: root[key] for key in ("trace_id", "session_id", "start_time")},
        "key": score.key,
        "score": int(score.is_met),
        "comment": masking.mask(score.comment) or None,
        "feedback_source": {"type": "api"},
    }
