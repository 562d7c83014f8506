"""An agent that is given its model, so that pytest can pass it a fake one."""

from specrunner.phrasing import counted
from tests.benchmarks import workload
from tests.benchmarks.measuring import PYTEST, PYTHON, SPECRUNNER, compared, medians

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


def factory(project, rounds):
    for count in (1, 100, 1000):
        workload.write_all(project, count)
        yield from compared(counted(count, "test"), medians(project, _commands(count), rounds))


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
