"""The time and the ids of an import whose tests are recorded or replayed."""

import os
import time
from datetime import datetime

from specrunner.harness import session
from specrunner.intercept import agent_time
from specrunner.load.test import Setup


class RecordedImport:
    """The clock stands still during the import, so that a replay's import reads just what the recording's did."""

    def __init__(self, setup: Setup) -> None:
        assert session.running
        self._made = session.running.made
        agent_time.set_zone(os.environ.get("TZ"))
        # To the minute, so that the tests of one run have the same, and their replays can share an import.
        self.moment = datetime.fromisoformat(setup.now) if setup.now else datetime.fromtimestamp(time.time() // 60 * 60)
        if setup.zone:
            self.moment = _in_zone(self.moment, setup.zone)

    def begin_test(self, running: session.Session) -> None:
        if running.made is not self._made:
            running.made.include(self._made)
        running.made.add(os.getpid())
        if not running.plan.now:
            agent_time.use_real_date()
            if (recording := running.options.recording) and recording.clock:
                agent_time.set_date(recording.clock.now.timestamp())
        if running.recorder:
            now, imported = (each.astimezone().isoformat() for each in (datetime.now(), self.moment))
            running.recorder.clock = {"now": now, "imported": imported} | ({"zone": zone} if (zone := _zone()) else {})


def _zone() -> str:
    if not hasattr(time, "tzset"):
        return ""
    name = os.environ.get("TZ", os.path.realpath("/etc/localtime"))
    return name.rpartition("zoneinfo/")[2] if "zoneinfo/" in name or not name.lstrip(":").startswith("/") else ""


def _in_zone(moment: datetime, zone: str) -> datetime:
    """It enters the zone, and gives the moment in it. Where the zone is not known, the moment's offset must do."""
    agent_time.set_zone(zone)
    is_known = moment.astimezone().utcoffset() == moment.utcoffset()
    return datetime.fromtimestamp(moment.timestamp()) if is_known else moment
