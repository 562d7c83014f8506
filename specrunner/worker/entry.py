"""Where a new worker process begins."""

import gc
import os
import sys
from multiprocessing.connection import Connection

from specrunner.worker import lifetime
from specrunner.worker.capture import Capture


def live(connection: Connection, scratch: str, parent: int | None) -> None:
    try:
        lifetime.stand_alone(parent)
        # Importing makes no garbage worth looking for, and looking costs a third of the time.
        gc.disable()
        capture = Capture(scratch)
        try:
            from specrunner.adapters.langchain.deferred_imports import defer_unused_packages

            defer_unused_packages()
            from specrunner.adapters.langchain.setup import install_seams
            from specrunner.worker.server import Worker

            install_seams()
        except Exception as error:
            connection.send(
                f"specrunner does not work with the installed LangChain, so no test was run: {error}\n"
                "Upgrade specrunner, or install the versions of langchain and langgraph that it asks for."
            )
            return
        connection.send(None)
        Worker(connection, scratch, capture).serve()
    except (EOFError, ConnectionError):
        pass
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)
