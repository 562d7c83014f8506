"""Where a new worker process begins."""

import gc
import os
import sys
from multiprocessing.connection import Connection

from specrunner.usage import what_ran_out
from specrunner.worker import lifetime
from specrunner.worker.capture import Capture


def main(
    connection: Connection, scratch: str, parent: int | None, targets: tuple[str, ...], asked: Connection | None = None
) -> None:
    try:
        lifetime.detach(parent)
        # Importing makes no garbage worth looking for, and looking costs a third of the time.
        gc.disable()
        capture = Capture(scratch)
        from specrunner.worker.server import Worker

        Worker(connection, scratch, capture).serve(targets, asked)
    except (EOFError, ConnectionError):
        pass
    except OSError as error:
        print(f"specrunner could not go on: {what_ran_out(error)}", file=sys.stderr)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)


# CPython keeps frames in blocks of 16 KB, and maps and unmaps one whenever the calls cross its edge. A frame that asks
# for just over half a megabyte gets a block of a whole one, and all the calls under it fit in the rest.
main.__code__ = main.__code__.replace(co_stacksize=2**16)
