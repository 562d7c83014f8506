import os
import sys
from typing import NoReturn


def main() -> NoReturn:
    # The order of a set, and so a prompt that is made from one, would else differ between a snapshot and the next run.
    if sys.flags.hash_randomization and not os.environ.get("PYTHONHASHSEED"):
        os.environ["PYTHONHASHSEED"] = "0"
        # Python reads it only as it starts. On Windows each worker does, and elsewhere a worker may be a fork of this.
        if sys.platform != "win32":
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])

    from specrunner import cli

    cli.main()


if __name__ == "__main__":
    main()
