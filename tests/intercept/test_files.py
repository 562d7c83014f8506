"""Each test starts from the user's files as they are, and leaves them so."""

import json
import os
import random
import sqlite3
from contextlib import closing

import pytest

from tests.agents.file_operations import OPERATIONS
from tests.support.project import AGENTS
from tests.support.serving import assert_as_named

# What an agent does. Each gives "ok" when it finds the files untouched, and then sees its own change.
CHANGES = {
    "append": "open('a.txt', 'a').write('b'); assert open('a.txt').read() == 'ab'",
    "pathlib": "p = Path(__file__).with_name('a.txt'); assert p.read_text() == 'a'; p.write_text('b'); p.touch()",
    "home": "p = Path.home() / '.app/x'; p.parent.mkdir(); p.write_text('x'); assert p.exists()",
    "remove": "os.remove('a.txt'); assert 'a.txt' not in os.listdir() and not glob.glob('*.txt')",
    "tree": "shutil.rmtree('data'); assert not os.path.exists('data/deep/b.txt'); os.makedirs('data/deep')",
    "move": "shutil.move('data', 'moved'); assert [p.name for p in Path('moved').rglob('*.txt')] == ['b.txt']",
    "link": "open('link', 'a').write('b'); assert open('a.txt').read() == 'ab'",
    "atomic": "f = tempfile.NamedTemporaryFile('w', delete=False); f.close(); os.replace(f.name, 'data/deep/b.txt')",
    "temporary": "tempfile.NamedTemporaryFile(dir='.').close(); assert not os.listdir(tempfile.mkdtemp(dir='data'))",
    "folder": "os.mkdir('new'); os.chdir('new'); open('x', 'x').close(); assert os.path.exists('../a.txt')",
    "archive": "tarfile.open('t.tar', 'x').close(); gzip.open('t.gz', 'xb').close(); bz2.open('t.bz2', 'xb').close()",
    "shelf": "s = shelve.open('shelf'); assert not s; s['a'] = 1; s.close()",
    "sqlite": "d = sqlite3.connect('shop.db'); assert d.execute('delete from t').rowcount == 1; d.commit()",
    "uri": "d = sqlite3.connect('file:shop.db?mode=rw', uri=True); "
    "assert d.execute('delete from t').rowcount; d.commit()",
    "child": "assert subprocess.getoutput('cat a.txt; rm -r data; echo c > c.txt') == 'a'; "
    "assert not os.path.exists('data')",
    "for a child": "open('c.txt', 'x').write('c'); "
    "assert subprocess.check_output(['cat', os.path.abspath('c.txt')]) == b'c'",
}
IMPORTS = (
    "import bz2, glob, gzip, os, shelve, shutil, sqlite3, subprocess, tarfile, tempfile\nfrom pathlib import Path\n"
)


def fill(project):
    project.write("app/a.txt", "a")
    project.write("app/data/deep/b.txt", "b")
    (project.folder / "app/link").symlink_to("a.txt")
    (project.folder / "home").mkdir()
    with closing(sqlite3.connect(project.folder / "app/shop.db")) as database, database:
        database.executescript("pragma journal_mode = wal; create table t (n); insert into t values (1)")
    return {"HOME": str(project.folder / "home")}


def contents(project):
    paths = [
        path for top in ("app", "home") for path in (project.folder / top).rglob("*") if "__pycache__" not in path.parts
    ]
    return {path: path.is_file() and path.read_bytes() for path in paths}


def test_no_change_outlasts_its_test(project):
    env, tests = fill(project), ""
    functions = "".join(f"def change{n}(text):\n {code}\n return 'ok'\n" for n, code in enumerate(CHANGES.values()))
    project.write("app/agent.py", IMPORTS + functions + "def any_of(n): return globals()[f'change{n}'](n)")
    for number, name in enumerate(CHANGES):
        tests += f"\n- {{name: passes {name}, input: {number}, repeat: 3}}"
    project.write("a.yaml", f"agent: app/agent.py:any_of\nexpect: {{answer: ok}}\ntests:{tests}")
    before = contents(project)

    assert_as_named(project.run("a.yaml", env=env))

    assert contents(project) == before


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_nor_one_of_an_import_a_crash_or_a_timeout(project, start):
    env = fill(project) | ({"SPECRUNNER_START_METHOD": start} if start == "spawn" else {})
    agents = {
        "writes": "open('a.txt', 'a').write('i')\n"
        "def answer(text):\n open('a.txt', 'a').write('t')\n return open('a.txt').read()",
        "logs": "log = open('a.txt', 'a', 1)\n"
        "def answer(text):\n print('it', file=log)\n return open('a.txt').read().strip()",
        "holds": "d = sqlite3.connect('shop.db')\n"
        "def answer(text):\n n = d.execute('delete from t').rowcount\n d.commit()\n return n and 'ait'",
        "crashes": "def answer(text):\n os.remove('a.txt')\n os._exit(1)",
        "hangs": "def answer(text):\n os.remove('a.txt')\n while True: pass",
        "evades": "import io\ndef answer(text):\n io.FileIO('a.txt', 'w')",
    }
    for name, code in agents.items():
        project.write(f"app/{name}.py", IMPORTS + code)
    project.write(
        "a.yaml",
        """
        agent: "app/{{ kind }}.py:answer"
        expect: {answer: ait}
        tests:
          - {name: passes, input: Go, repeat: 3, matrix: {kind: [writes, logs, holds]}}
          - {name: "errors by dying: ended its process", input: Go, vars: {kind: crashes}}
          - {name: "errors by hanging: timeout", input: Go, timeout: 0.3, vars: {kind: hangs}}
          - {name: "errors past the patches: cannot keep to this test", input: Go, vars: {kind: evades}}
        """,
    )
    before = contents(project)

    assert_as_named(project.run("a.yaml", "-j1", env=env))

    assert contents(project) == before


def test_files_are_seeded_and_checked(project):
    env = fill(project)
    project.write("fixtures/prices.csv", "5")
    project.write(
        "app/agent.py",
        """
        import os, sqlite3
        from pathlib import Path

        AT_IMPORT = Path("config/name").read_text()

        def answer(text):
            Path("report.md").write_text(f"{text}: {AT_IMPORT} {Path('all/prices.csv').read_text()}")
            Path("all/prices.csv").write_text("6")
            with sqlite3.connect("shop.db") as database:
                database.execute("insert into t values (2)")
            return str([os.path.exists("a.txt"), Path("~/.token").expanduser().read_text()])
        """,
    )
    project.write(
        "a.yaml",
        """
        agent: app/agent.py:answer
        files:
          config/name: shop
          all: {from: fixtures}
          a.txt: {exists: false}
          ~/.token: t
        tests:
          - name: passes
            turns:
              - {input: first, expect: {files: {report.md: "first: shop 5"}}}
              - {input: second}
            expect:
              answer: "[False, 't']"
              files:
                report.md: {contains: "second: shop 6"}
                data: {exists: true}
                shop.db: {query: select n from t, rows: [{n: 1}, {n: 2}, {n: 2}]}
          - name: passes with a new database
            input: Go
            files: {shop.db: {sql: create table t (n)}}
            expect: {files: {shop.db: {query: select count(*) as n from t, rows: [{n: 1}]}}}
          - {name: "fails missing: Did you mean report.md?", input: Go, expect: {files: {raport.md: {not_contains: a}}}}
          - {name: "fails there: should not be", input: Go, expect: {files: {report.md: {exists: false}}}}
          - name: "fails rows: has length 2, not 0"
            input: Go
            expect: {files: {shop.db: {query: select n from t, rows: []}}}
          - name: "fails query: no such table"
            input: Go
            expect: {files: {shop.db: {query: select 1 from u, rows: []}}}
          - {name: "errors sql: syntax error", input: Go, files: {b.db: {sql: creat}}, expect: {answer: a}}
          - {name: "errors from: No such file", input: Go, files: {b: {from: nowhere}}, expect: {answer: a}}
        """,
    )
    before = contents(project)

    assert_as_named(project.run("a.yaml", env=env))

    assert contents(project) == before
    assert (project.folder / "fixtures/prices.csv").read_text() == "5"


def test_the_layer_behaves_as_the_disk_does(project):
    """Seeded runs of random operations give the same results in the project as in a folder that is not covered."""
    chooser = random.Random(7)
    names = ["a.txt", "link", "data", "data/deep", "data/deep/b.txt", "new", "new/c", "data/d"]
    steps = [[[chooser.choice(list(OPERATIONS)), *chooser.sample(names, 2)] for _ in range(25)] for _ in range(40)]
    fill(project)
    project.write("app/agent.py", (AGENTS / "file_operations.py").read_bytes())
    tests = [{"name": f"passes {n}", "input": {"steps": each}} for n, each in enumerate(steps)]
    project.write("a.yaml", json.dumps({"agent": "app/agent.py:compare", "expect": {"answer": "same"}, "tests": tests}))
    before = contents(project)

    assert_as_named(project.run("a.yaml", env={"HOME": os.devnull}))

    assert contents(project) == before
