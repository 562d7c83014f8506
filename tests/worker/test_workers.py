"""A tool that hangs, exits or kills its process costs one test, and leaves nothing behind."""

import signal
import subprocess
import time

import psutil
import pytest

from tests.support.project import COMMAND
from tests.support.systems import IS_WINDOWS, SPAWN, START_METHODS, needs_a_shell, needs_signals, with_fork


def spec(*acts, timeout=60):
    """A test for each way to act, named by it. An act is its `how`, or that and a note."""
    tests = [
        f"- {{name: '{number} {how}', timeout: {timeout if how.endswith(('hang', 'freeze')) else 60}, input: hi,"
        f" responses: [{{tool_calls: [{{name: act, args: {{how: {how}, note: '{note}'}}}}]}}, ok],"
        " expect: {tool_messages: [done]}}"
        for number, (how, note) in enumerate((act, "") if isinstance(act, str) else act for act in acts)
    ]
    return "agent: AGENTS/misbehaving.py:build\ntests:\n" + "\n".join(tests)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@START_METHODS
def test_each_fault_costs_one_test_and_explains_itself(project, start):
    project.write("s.yaml", spec("well", "hang", "exit", "segfault", "quit", "ask", "freeze", "well", timeout=2))

    run = project.run("s.yaml", env=start)

    cases = run.cases
    assert run.code == 1
    assert [case.status for case in cases.values()] == ["passed", *["error"] * 6, "passed"]
    assert 'timeout of 2 s while running act(how="hang"' in cases["1 hang"].text
    assert "threading.Event().wait()" in cases["1 hang"].text
    assert 'exit code 7 while running act(how="exit"' in cases["2 exit"].text
    assert ("exit code 11" if IS_WINDOWS else "signal 11") in cases["3 segfault"].text
    assert "SystemExit" in cases["4 quit"].text
    assert "EOFError" in cases["5 ask"].text
    assert 'timeout of 2 s while running act(how="freeze"' in cases["6 freeze"].text
    for name, case in cases.items():
        assert case.output.count("acting:") == 1
        assert f"acting: {name[2:]}" in case.output


def test_a_timeout_names_its_place_on_a_system_without_signals(project):
    site = project.write("site/sitecustomize.py", "import signal; vars(signal).pop('SIGUSR1', None)")
    project.write("agent.py", "import time\ndef answer(text):\n time.sleep(100)\n while text == 'hang': pass")
    tests = "[{name: waits, input: go}, {name: hangs, input: hang, timeout: 2}]"
    project.write("s.yaml", f"agent: agent.py:answer\nexpect: {{model_calls: 0}}\ntests: {tests}")

    cases = project.run("s.yaml", "-j1", env=SPAWN | {"PYTHONPATH": str(site.parent)}).cases

    assert "timeout" not in cases["waits"].text
    assert "while text == 'hang'" in cases["hangs"].text


@with_fork
def test_the_run_survives_the_loss_of_a_host_or_of_stdout(project):
    project.write("s.yaml", spec("well", "kill the host", "well", "close output", "well", "flood", "well"))

    cases = project.run("s.yaml", "-j1").cases

    assert [name for name, case in cases.items() if case.status != "passed"] == ["1 kill the host"]
    assert cases["4 well"].output.strip() == "acting: well"
    assert len(cases["5 flood"].output) < 50_000
    assert "the end" in cases["5 flood"].output


@START_METHODS
def test_no_process_is_left_behind(project, outside, start):
    acts = ["child", "child hang", "child detached hang", "child detached exit", "child detached"]
    notes = [outside / f"{number}.pids" for number in range(len(acts))]
    project.write("s.yaml", spec(*zip(acts, notes, strict=True), timeout=3))

    run = project.run("s.yaml", env=start)

    assert list(run.statuses.values()) == ["passed", "error", "error", "error", "passed"]
    assert [pid for note in notes for pid in note.read_text().split() if is_running(pid)] == []


@needs_signals
@START_METHODS
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_a_whole_report(project, outside, stop, start):
    note = outside / "pids"
    project.write("s.yaml", spec("well", "quit", ("child detached hang", note), "well", timeout=300))

    with project.start("s.yaml", "-j1", env=start) as process:
        wait_for(lambda: note.exists() and note.read_text())
        process.send_signal(stop)
        run = project.finish(process)

    assert run.code == 128 + stop
    assert list(run.statuses.values()) == ["passed", "error", "skipped", "skipped"]
    assert f"stopped by {stop.name}" in run.cases["3 well"].text
    assert "2 not run" in run.out
    assert not any(map(is_running, note.read_text().split()))


def test_a_killed_run_without_fork_leaves_no_process(project, outside):
    note = outside / "pids"
    project.write("s.yaml", spec(("child detached freeze", note), timeout=300))

    with project.start("s.yaml", env=SPAWN) as process:
        wait_for(lambda: note.exists() and note.read_text())
        process.kill()

    wait_for(lambda: not any(map(is_running, note.read_text().split())))


@with_fork
def test_a_killed_run_leaves_no_old_report_and_no_worker(project, outside):
    note = outside / "pids"
    old = project.write("specrunner-results/junit.xml", "<testsuites/>")
    project.write("s.yaml", spec(("child hang", note), timeout=300))

    with project.start("s.yaml") as process:
        wait_for(lambda: note.exists() and note.read_text())
        process.kill()
    worker, child = note.read_text().split()
    psutil.Process(int(child)).kill()

    assert not old.exists()
    wait_for(lambda: not is_running(worker))


def test_secrets_are_masked_in_every_output(project):
    secrets = {"DB_PASSWORD": "correct-horse-battery-staple", "DATABASE_URL": "postgres://app:hunter2hunter2@db/x"}
    project.write("s.yaml", spec(*(("leak", name) for name in (*secrets, "OPENAI_API_KEY", "FROM_SPEC_TOKEN"))))
    project.write("specrunner.yaml", "env: {FROM_SPEC_TOKEN: typed-in-the-spec}")

    run = project.run("s.yaml", "--json", "r.json", "--trace", env=secrets | {"OPENAI_API_KEY": "sk-real-0123456789"})

    assert set(run.statuses.values()) == {"error"}
    assert "postgres://app:***@db/x" in run.out
    files = [project.folder / "r.json", project.folder / "specrunner-results/junit.xml"]
    for text in (run.out, *(file.read_text(encoding="utf-8") for file in files)):
        for piece in ("correct-", "hunter2", "sk-real", "typed-in"):
            assert piece not in text


@pytest.mark.parametrize(
    ("source", "cause"),
    [("import os; os._exit(3)", "import ended its process with exit code 3"), ("import nothing_like_it", "No module")],
)
def test_an_agent_that_does_not_load_is_explained_once(project, source, cause):
    project.write("agent.py", source)
    project.write("s.yaml", spec("well", "well", "well").replace("AGENTS/misbehaving.py", "agent.py"))

    run = project.run("s.yaml")

    assert list(run.statuses.values()) == ["error"] * 3
    assert all(cause in case.text for case in run.cases.values())
    assert run.out.count(cause) == 1


@pytest.mark.parametrize(
    "move",
    [
        "import langgraph.pregel._runner as moved; del moved.run_with_retry",
        "from langchain_core.language_models import BaseChatModel as moved; del moved._stream",
    ],
)
def test_a_moved_seam_stops_the_run(project, move):
    project.write("site/sitecustomize.py", move)
    project.write("s.yaml", spec("well"))

    run = project.run("s.yaml", env={"PYTHONPATH": str(project.folder / "site")})

    assert run.code == 3
    assert "does not work with the installed LangChain" in run.out
    assert run.statuses == {"0 well": "skipped"}


def test_a_secret_from_dotenv_is_masked_when_its_worker_dies(project):
    project.write(".env", "PGPASSWORD=only-in-the-dotenv-file")
    project.write(
        "agent.py", "import dotenv, os\ndotenv.load_dotenv()\nprint(os.environ['PGPASSWORD'], 'said')\nos._exit(1)"
    )
    project.write("s.yaml", "tests: [{name: t, agent: 'agent.py:answer', input: hi, expect: {answer: hi}}]")

    assert project.run("s.yaml").cases["t"].output.strip() == "*** said"


def test_the_agents_own_classes_and_a_checks_exit_stay_in_the_worker(project):
    project.write(
        "agent.py",
        """
        import enum, sys
        from langgraph.graph import MessagesState, StateGraph

        Node = enum.Enum("Node", {"GREET": "greet"}, type=str)
        builder = StateGraph(MessagesState).add_node(Node.GREET, lambda state: {"messages": [("ai", "Hi")]})
        graph = builder.set_entry_point(Node.GREET).compile()
        leave = lambda seen: sys.exit(0)
        """,
    )
    project.write(
        "s.yaml",
        """
        agent: agent.py:graph
        tests:
          - {name: route, input: hi, expect: {nodes: [greet]}}
          - {name: exit, input: hi, expect: {python: "agent.py:leave"}}
        """,
    )

    run = project.run("s.yaml", "--coverage", "--json", "r.json")

    assert run.statuses == {"route": "passed", "exit": "failed"}
    assert project.json("r.json")["coverage"][0]["nodes"] == {"greet": True}


@needs_a_shell
def test_a_child_that_the_shell_started_is_left_alone(project):
    project.write("s.yaml", spec("well"))
    script = f"sleep 600 >/dev/null & echo $! >pid; exec {' '.join(COMMAND)} s.yaml"

    subprocess.run(["sh", "-c", script], cwd=project.folder, env=project.env, stdout=subprocess.DEVNULL, check=True)

    sleeper = psutil.Process(int((project.folder / "pid").read_text()))
    assert is_running(sleeper.pid)
    sleeper.kill()
