"""specrunner with its defaults, beside pytest on the same agent and checks."""

import statistics
import time

from specrunner.phrasing import counted
from tests.benchmarks import workload
from tests.benchmarks.measuring import PYTHON, SPECRUNNER, medians, peak_megabytes

# Hypothesis is here for specrunner's own tests. A team's pytest would not load it.
PYTEST = [*PYTHON, "-m", "pytest", "-q", "--junitxml=pytest.xml", "-p", "no:hypothesispytest"]
TUNING = ["--assert=plain", "-p", "no:cacheprovider", "-p", "xdist"]
NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def _commands(count):
    return {
        "specrunner": ([*SPECRUNNER, f"specs{count}"],),
        "docs-style pytest": ([*PYTEST, f"docs{count}"],),
        "docs-style pytest -n 2": ([*PYTEST, f"docs{count}", "-n", "2"],),
        "tuned pytest": ([*PYTEST, *TUNING, f"tuned{count}"], NO_PLUGINS),
        "tuned pytest -n 2": ([*PYTEST, *TUNING, f"tuned{count}", "-n", "2"], NO_PLUGINS),
        "the floor": ([*PYTHON, "floor.py", str(count)],),
    }


def _rows(title, times):
    for name, seconds in times.items():
        yield title, name, f"{seconds:.2f} s", f"{seconds / times['specrunner']:.2f}x"


def suites(project, rounds):
    for count in (1, 100, 1000):
        workload.write_all(project, count)
        yield from _rows(counted(count, "test"), medians(project, _commands(count), rounds))


def large(project, rounds):
    workload.write_all(project, 10_000)
    commands = {name: each for name, each in _commands(10_000).items() if name in ("specrunner", "tuned pytest -n 2")}
    yield from _rows("10,000 tests", medians(project, commands, 1))
    for name, arguments in commands.items():
        yield "10,000 tests, memory", name, f"{peak_megabytes(project, *arguments):.0f} MB", ""


def start_up(project, rounds):
    workload.write_all(project, 1)
    workload.write_specs(project, "many", 1000, per_file=1)
    commands = {
        "specrunner": ([*SPECRUNNER, "specs1"],),
        "a bare script": ([*PYTHON, "bare.py"],),
        "--help": ([*SPECRUNNER, "--help"],),
        "validate, 1 file": ([*SPECRUNNER, "validate", "specs1"],),
        "validate, 1,000 files": ([*SPECRUNNER, "validate", "many"],),
        "importing LangChain": ([*PYTHON, "-c", "import langchain.agents"],),
    }
    times = medians(project, commands, rounds)
    for name, seconds in times.items():
        yield "Start-up", name, f"{seconds:.2f} s", f"{seconds / times['a bare script']:.2f} of a bare script"


def watch(project, rounds):
    workload.write_all(project, 10)
    cold = medians(project, {"pytest": _commands(10)["docs-style pytest"]}, rounds)["pytest"]
    with project.start("specs10", "--watch") as watching:

        def until_verdict():
            lines = iter(watching.stdout.readline, "")
            assert "10 passed" in next(line for line in lines if " in " in line and line[0].isdigit())

        until_verdict()
        for name, path in (("a spec", "specs10/weather_00000.yaml"), ("the agent", "agent.py")):
            times = []
            for _ in range(3 * rounds):
                time.sleep(0.5)
                started = time.perf_counter()
                project.write("saving.tmp", (project.folder / path).read_bytes() + b"\n").replace(project.folder / path)
                until_verdict()
                times.append(time.perf_counter() - started)
            seconds = statistics.median(times)
            yield (
                "--watch, 10 tests",
                f"saving {name}",
                f"{seconds * 1000:.0f} ms",
                f"{cold / seconds:.0f}x a cold pytest",
            )
        watching.terminate()
