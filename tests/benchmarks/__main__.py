"""python -m tests.benchmarks [--rounds N] [PART...]"""

import argparse
import socket
import tempfile
from pathlib import Path

from tests.benchmarks import against_vitest, factory, frameworks, unchanged, untuned
from tests.support.project import Project

PARTS = {
    part.__name__: part
    for part in (
        unchanged.unchanged,
        unchanged.state,
        unchanged.back_off,
        unchanged.large,
        unchanged.watch,
        unchanged.conversation,
        factory.factory,
        factory.start_up,
        against_vitest.typescript,
        untuned.untuned,
        untuned.long_tests,
        untuned.real_models,
        frameworks.frameworks,
    )
}

parser = argparse.ArgumentParser(prog="python -m tests.benchmarks")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
parser.add_argument("--rounds", type=int, default=5, help="each figure is the median of this many runs")
arguments = parser.parse_args()

for name in arguments.parts or PARTS:
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as unused:
        project = Project(Path(folder), f"http://127.0.0.1:{unused.getsockname()[1]}")
        for row in PARTS[name](project, arguments.rounds):
            print("| " + " | ".join(row) + " |", flush=True)
