"""Where a new worker process begins."""

import gc
import os
import sys
from multiprocessing.connection import Connection

from specrunner.usage import what_ran_out
from specrunner.worker import lifetime
from specrunner.worker.capture import Capture


def main(connection: Connection, scratch: str, parent: int | None, targets: tuple[str, ...]) -> None:
    try:
        lifetime.detach(parent)
        # Importing makes no garbage worth looking for, and looking costs a third of the time.
        gc.disable()
        capture = Capture(scratch)
        from specrunner.worker.server import Worker

        Worker(connection, scratch, capture).serve(targets)
    except (EOFError, ConnectionError):
        pass
    except OSError as error:
        print(f"specrunner could not go on: {what_ran_out(error)}", file=sys.stderr)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)
