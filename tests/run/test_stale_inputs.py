"""No verdict comes from inputs that have changed since."""

import json
import signal
import sqlite3
import threading
from contextlib import closing

import pytest

ECHO = "def answer(text): return text"
SPEC = "agent: echo.py:answer\ntests: [{name: t, cases: rows.csv, input: '{{ say }}', expect: {answer: '{{ hear }}'}}]"
FILES = {"echo.py": ECHO, "a.yaml": SPEC, "specrunner.yaml": "timeout: 20", "rows.csv": "say,hear\na,a\nb,b\n"}


def test_shards_from_before_and_after_an_edit_are_refused(project):
    for name, text in FILES.items():
        project.write(name, text)
    project.run("a.yaml", "--shard", "1/2", "--json", "1.json")

    def merged_with(name, text):
        project.write(name, text.encode())
        project.run("a.yaml", "--shard", "2/2", "--json", "2.json")
        project.write(name, FILES[name])
        return project.run("merge", "1.json", "2.json")

    for name, text in FILES.items():
        run = merged_with(name, text + "\n")
        assert (run.code, "different runs" in run.out) == (2, True), name
    assert merged_with("a.yaml", SPEC.replace("\n", "\r\n")).code == 0

    project.write("2.json", json.dumps(project.json("2.json") | {"started": "yesterday"}))
    assert "2.json is not a results file" in project.run("merge", "1.json", "2.json").out


def test_last_failed_follows_a_row_that_has_moved_or_changed(project):
    project.write("echo.py", ECHO)
    project.write("a.yaml", SPEC)

    def statuses(*rows, spec=SPEC):
        project.write("a.yaml", spec)
        project.write("rows.csv", "\n".join(["say,hear", *rows]))
        return project.run("a.yaml", "--last-failed").statuses

    assert statuses("a,a", "b,x") == {"t [1]": "passed", "t [2]": "failed"}
    assert statuses("new,new", "a,a", "b,x") == {"t [3]": "failed"}
    assert statuses("b,y", "a,a") == {"t [1]": "failed", "t [2]": "passed"}
    assert statuses("b,y", "a,a", spec=SPEC.replace("name: t", "name: u")) == {"u [1]": "failed", "u [2]": "passed"}


WATCHED = """
import glob, os, sqlite3, uuid
from pathlib import Path

try:
    from local_settings import EXTRA
except ImportError:
    EXTRA = ""
with sqlite3.connect("shop.db") as db:
    SEEN = [EXTRA, *glob.glob("prompts/*.md"), *(name for (name,) in db.execute("select name from items"))]
db.close()
SEEN += ["flag"] if Path("flags/on").exists() else []

def answer(text):
    os.listdir("out")
    Path("out", uuid.uuid4().hex).write_text("The agent's own writing starts no round.")
    with sqlite3.connect("shop.db") as db:
        db.execute("insert into log values (1)")
    db.close()
    os.system("echo Nor does a program that it starts.")
    return "saw " + " ".join(filter(None, SEEN))
"""


def test_watch_follows_what_an_agent_looks_for(project):
    def sql(script):
        with closing(sqlite3.connect(project.folder / "shop.db")) as db:
            db.executescript(script)

    sql("create table items (name); create table log (n)")
    project.write("agent.py", WATCHED)
    project.write("out/.keep", "")
    project.write("specs/a.yaml", "agent: ../agent.py:answer\ntests: [{name: t, input: hi, expect: {answer: never}}]")

    with project.start("specs", "--watch") as watching:
        # Ends the test, by ending the output, if a change is never noticed.
        (limit := threading.Timer(120, watching.kill)).start()

        def next_round():
            lines = iter(watching.stdout.readline, "Watching for changes. Ctrl-C stops.\n")
            return "".join(line or pytest.fail("the watch ended") for line in lines)

        try:
            assert "saw" in next_round()
            project.write("new/a.md", "").parent.rename(project.folder / "prompts")
            assert "prompts/a.md" in next_round()
            project.write("prompts/b.md", "")
            assert "prompts/b.md" in next_round()
            project.write("flags/on", "")
            assert "flag" in next_round()
            project.write("saving.tmp", "EXTRA = 'extra'").rename(project.folder / "local_settings.py")
            assert "saw extra" in next_round()
            sql("insert into items values ('tea')")
            assert "tea flag" in next_round()
            watching.send_signal(signal.SIGINT)
            assert project.finish(watching).code == 130
        finally:
            limit.cancel()
            watching.kill()


def test_coverage_counts_what_middleware_carries_out_and_no_output_schema(project):
    project.write(
        "agent.py",
        '''
        from langchain.agents import create_agent
        from langchain.agents.middleware import wrap_tool_call
        from langchain.agents.structured_output import ToolStrategy
        from langchain_core.messages import ToolMessage
        from pydantic import BaseModel

        class Report(BaseModel):
            text: str

        class Apology(BaseModel):
            why: str

        def search() -> str:
            """Search."""

        def delete() -> str:
            """Delete."""

        @wrap_tool_call
        def carry_out(request, handler):
            status = "error" if request.tool_call["name"] == "delete" else "success"
            return ToolMessage("Done", tool_call_id=request.tool_call["id"], status=status)

        output = ToolStrategy(Report | Apology)
        agent = create_agent("openai:gpt-4o", [search, delete], middleware=[carry_out], response_format=output)
        ''',
    )
    project.write(
        "a.yaml",
        """
        agent: agent.py:agent
        tests:
          - name: t
            input: hi
            responses: [{tool_calls: [{name: delete}, {name: search}]}, {structured: {text: Hi}}]
            expect: {structured: {text: Hi}}
        """,
    )

    run = project.run("a.yaml", "--coverage", "--json", "results.json")

    assert run.code == 0, run.out
    assert project.json("results.json")["coverage"][0]["tools"] == {"delete": False, "search": True}
