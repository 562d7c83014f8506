"""Paths, encodings, files and sockets, in the ways that differ between Linux, macOS and Windows."""

import sqlite3
from contextlib import closing

from tests.support.serving import assert_as_named
from tests.support.systems import IS_WINDOWS, only_on

IMPORTS = "import os, shutil, sqlite3, subprocess, sys\nfrom pathlib import Path\n"


def run_each_twice(project, changes, folder="app"):
    """Each change first finds the files untouched, and then sees what it has done."""
    project.write(f"{folder}/Data/Notes.txt", "a")
    with closing(sqlite3.connect(project.folder / folder / "shop.db")) as database, database:
        database.executescript("create table t (n); insert into t values (1)")
    functions = "".join(f"def change{n}():\n {code}\n" for n, code in enumerate(changes.values()))
    project.write(
        f"{folder}/agent.py", f"{IMPORTS}{functions}def answer(n): return globals()[f'change{{n}}']() or 'ok'"
    )
    tests = "".join(f"\n- {{name: passes {name}, input: {number}, repeat: 2}}" for number, name in enumerate(changes))
    project.write(f"{folder}/a.yaml", f"agent: agent.py:answer\nexpect: {{answer: ok}}\ntests:{tests}")

    def contents():
        paths = (path for path in (project.folder / folder).rglob("*") if "__pycache__" not in path.parts)
        return {path: path.is_file() and path.read_bytes() for path in paths}

    before = contents()
    assert_as_named(project.run(f"{folder}/a.yaml", "-j1"))
    assert contents() == before


def appends(path):
    return f"open({path}, 'a').write('b'); assert Path('Data/Notes.txt').read_text() == 'ab'"


def test_files_stay_private_in_a_folder_with_an_awkward_name(project):
    child = "import sys; open(sys.argv[1], 'a').write('b')"
    changes = {
        "with slashes": appends("Path('Data/Notes.txt').absolute().as_posix()"),
        "as a folder": "os.mkdir('new'); assert os.path.isdir('new') and Path('new').resolve().is_dir()",
        "inside it": "top = os.getcwd(); os.mkdir('new'); os.chdir('new'); "
        "assert os.path.abspath('x') == os.path.join(top, 'new', 'x'); os.chdir(top)",
        "copied": "assert not os.path.exists('b'); shutil.copy2('Data/Notes.txt', 'b'); assert os.path.isfile('b')",
        "by a URI": "d = sqlite3.connect(Path('shop.db').absolute().as_uri(), uri=True); "
        "assert d.execute('delete from t').rowcount; d.commit(); d.close()",
        "into nothing": "Path('b').touch(); open(os.devnull, 'w').write('a'); assert len(os.listdir('Data')) == 1",
        **{
            f"in a child from {name}": f"subprocess.run([sys.executable, '-Sc', {child!r}, {path}], check=True); "
            "assert Path('Data/Notes.txt').read_text() == 'ab'"
            for name, path in (("near", "'Data/Notes.txt'"), ("far", "Path('Data/Notes.txt').absolute().as_posix()"))
        },
    }
    run_each_twice(project, changes, "the café (1)")


@only_on("darwin" if not IS_WINDOWS else "win32", "Linux tells small letters from capitals.")
def test_a_file_is_the_same_in_every_case(project):
    changes = {
        "near": appends("'data/NOTES.TXT'"),
        "far": appends("os.path.abspath('Data/Notes.txt').swapcase()"),
        "new": "Path('New').write_text('b'); assert Path('NEW').read_text() == 'b' and 'New' in os.listdir()",
        "removed": "os.remove('DATA/notes.txt'); assert os.listdir('Data') == []",
    }
    run_each_twice(project, changes)


@only_on("win32", "These are ways of Windows.")
def test_the_ways_of_windows(project):
    changes = {
        "with the long prefix": appends(r"'\\\\?\\' + os.path.abspath('Data/Notes.txt')"),
        "by the shell": r"os.system(r'echo b>> Data\Notes.txt'); assert Path('Data/Notes.txt').read_text() == 'ab\n'",
        "not renamed over a file": "Path('b').touch()\n try: os.rename('b', 'shop.db')\n"
        " except FileExistsError: return\n raise AssertionError",
    }
    run_each_twice(project, changes)


def test_any_text_reaches_the_reports_whatever_the_terminal_can_show(project):
    project.write("agent.py", "def answer(text):\n print('said', text)\n print('again')\n return text")
    test = "{name: 날씨 ☀, input: 서울 é, expect: {answer: 부산}}"
    project.write("날씨.yaml", f"\ufeffagent: agent.py:answer\r\ntests:\r\n  - {test}\r\n".encode())

    with project.start(".", "--json", "r.json", "--html", "r.html", env={"PYTHONIOENCODING": "ascii"}) as process:
        run = project.finish(process)

    assert run.code == 1
    assert "서울 é" in run.cases["날씨 ☀"].text
    assert "said 서울 é\\nagain" in (project.folder / "r.json").read_text(encoding="utf-8")
    assert "서울 é" in (project.folder / "r.html").read_text(encoding="utf-8")


def test_an_event_loop_cannot_connect_and_waits_for_free(project):
    project.write(
        "agent.py",
        """
        import asyncio, socket

        async def answer(text):
            if text == "sleep":
                return await asyncio.sleep(200, "done")
            with socket.socket() as connection:
                connection.setblocking(False)
                await asyncio.get_running_loop().sock_connect(connection, ("127.0.0.1", int(text)))
            return "done"
        """,
    )
    port = project.env["SERVICE_URL"].rpartition(":")[2]
    tests = f"[{{name: 'fails to connect: 127.0.0.1:{port}', input: '{port}'}}, {{name: passes, input: sleep}}]"
    project.write("a.yaml", f"agent: agent.py:answer\nexpect: {{answer: done}}\ntests: {tests}")

    assert_as_named(project.run("a.yaml", "-j1"))
