"""Each test starts from the user's files as they are, and leaves them so."""

import json
import os
import random
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.agents.file_operations import OPERATIONS
from tests.support.project import AGENTS
from tests.support.serving import KEYS, assert_as_named, served
from tests.support.systems import IS_WINDOWS, START_METHODS, needs_a_shell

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
    "child at home": "assert subprocess.getoutput('cat ~/.tool/x; echo y >> ~/.tool/x; mkdir -p ~/.new/a') == 'x'; "
    "assert Path('~/.tool/x').expanduser().read_text() == 'xy\\n'",
    "at home for a child": "os.system('true'); Path('~/.tool/y').expanduser().write_text('y'); "
    "assert subprocess.getoutput('cat ~/.tool/*') == 'xy'",
    "child past the copy": "subprocess.run('cd node_modules/m; mv i.js ../../j.js', shell=True, check=True); "
    "assert not os.listdir('node_modules/m') and open('j.js').read() == 'i'",
    "child by a variable": "subprocess.run('echo b >> $F', shell=True, env={'F': os.path.abspath('a.txt')}); "
    "assert open('a.txt').read() == 'ab\\n'",
    "posix_spawn": "os.waitpid(os.posix_spawn('/bin/sh', ['sh', '-c', 'echo b >> a.txt'], {}), 0); "
    "assert open('a.txt').read() == 'ab\\n'",
    **{
        f"{way} process": f"p = multiprocessing.get_context('{way}').Process(target=os.mkdir, args=['new']); "
        "p.start(); p.join(); assert p.exitcode == 0 and os.path.isdir('new')"
        for way in ("fork", "spawn")
    },
    "attach": "d = sqlite3.connect(':memory:'); d.execute('attach ? as s', ['shop.db']); "
    "assert d.execute('delete from s.t').rowcount; d.commit()",
    "vacuum": "sqlite3.connect('shop.db').cursor().execute(\"VACUUM INTO 'b.db'\"); assert os.path.exists('b.db')",
    "module": "os.makedirs('made/here'); Path('made/here/m.py').write_text('N = 1'); from made.here.m import N",
    "certificates": "import certifi, ssl; shutil.copy(certifi.where(), 'ca'); ssl.create_default_context(cafile='ca')",
    "free space": "os.mkdir('new'); assert shutil.disk_usage('new').total",
}
NEED_A_SHELL = ("link", "child", "for a child", "child by a variable", "posix_spawn", "fork process")
NEED_THE_KERNEL = ("child at home", "at home for a child", "child past the copy")
LEFT_OUT = {"linux": (), "win32": NEED_A_SHELL + NEED_THE_KERNEL}.get(sys.platform, NEED_THE_KERNEL)
IMPORTS = "import bz2, glob, gzip, multiprocessing, os, shelve, shutil, sqlite3, subprocess, tarfile, tempfile\n"
IMPORTS += "from pathlib import Path\n"


def fill(project):
    project.write("app/a.txt", "a")
    project.write("app/data/deep/b.txt", "b")
    if not IS_WINDOWS:
        (project.folder / "app/link").symlink_to("a.txt")
    project.write("app/node_modules/m/i.js", "i")
    project.write("home/.tool/x", "x")
    with closing(sqlite3.connect(project.folder / "app/shop.db")) as database, database:
        database.executescript("pragma journal_mode = wal; create table t (n); insert into t values (1)")
    return dict.fromkeys(("HOME", "USERPROFILE"), str(project.folder / "home"))


def contents(project):
    paths = [
        path for top in ("app", "home") for path in (project.folder / top).rglob("*") if "__pycache__" not in path.parts
    ]
    return {path: path.is_file() and path.read_bytes() for path in paths}


def each_three_times(project, changes):
    functions = "".join(f"def change{n}(text):\n {code}\n return 'ok'\n" for n, code in enumerate(changes.values()))
    project.write("app/agent.py", IMPORTS + functions + "def any_of(n): return globals()[f'change{n}'](n)")
    tests = "".join(f"\n- {{name: passes {name}, input: {number}, repeat: 3}}" for number, name in enumerate(changes))
    project.write("a.yaml", f"agent: app/agent.py:any_of\nexpect: {{answer: ok}}\ntests:{tests}")


@pytest.mark.skipif(sys.platform != "linux", reason="It is Linux's.")
@pytest.mark.parametrize("mode", [[], ["--live"]])
def test_the_kernel_refuses_a_change_that_cannot_be_kept_private(project, mode):
    env = fill(project)
    project.write(
        "app/agent.py",
        """
        import ctypes, os, subprocess

        def answer(text):
            if text == "native":
                ctypes.CDLL(None).unlink(b"a.txt")
            else:
                subprocess.run("sh", input=f"cd {os.getcwd()}; {text}", text=True)
            return "done"
        """,
    )
    project.write(
        "a.yaml",
        """
        agent: app/agent.py:answer
        expect: {answer: done}
        tests:
          - {name: "errors natively: the agent tried to change app/a.txt", input: native, LIVE}
          - name: "errors in a child: tried to change"
            input: "{{ command }}"
            LIVE
            matrix:
              command: ["echo b >> link", "touch b", "rm -r data", "mv a.txt b", "mkdir b", "ln -s a b",
                "chmod 0 a.txt", "sed -i s/a/b/ a.txt", "echo b > ../home/.tool/x"]
          - {name: passes with no change, input: "cat a.txt > /dev/null; mkdir -p data/deep; rm -f nothing"}
        """.replace("LIVE", "live: true" * bool(mode)),
    )
    before = contents(project)

    assert_as_named(project.run("a.yaml", *mode, env=env))

    assert contents(project) == before


def test_a_seeded_module_is_the_one_imported(project):
    project.write("settings.py", "REGION = 'us'")
    project.write("agent.py", "import settings\ndef answer(text): return settings.REGION")
    test = "{name: passes, input: Go, files: {settings.py: REGION = 'eu'}, expect: {answer: eu}}"
    project.write("a.yaml", f"agent: agent.py:answer\ntests:\n- {test}")

    assert_as_named(project.run("a.yaml"))


def test_no_change_outlasts_its_test(project):
    env = fill(project)
    each_three_times(project, {name: code for name, code in CHANGES.items() if name not in LEFT_OUT})
    before = contents(project)

    assert_as_named(project.run("a.yaml", env=env))

    assert contents(project) == before


@START_METHODS
def test_nor_one_of_an_import_a_crash_or_a_timeout(project, start):
    env = fill(project) | start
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
    project.write("fixtures/for-excel.csv", "Error".encode("utf-16"))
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
          - name: "fails in UTF-16: Error"
            input: Go
            files: {out.csv: {from: fixtures/for-excel.csv}}
            expect: {files: {out.csv: {not_contains: Error}}}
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


@pytest.mark.skipif(sys.platform != "linux", reason="Its child processes need the kernel's help.")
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


@needs_a_shell
def test_a_recording_replays_though_a_child_says_where_it_works(tmp_path):
    with served(tmp_path) as (project, _):
        project.write(
            "agent.py",
            """
            import subprocess
            from langchain_openai import ChatOpenAI

            def answer(text):
                return ChatOpenAI().invoke(subprocess.getoutput("pwd; echo $HOME")).content
            """,
        )
        project.write(
            "a.yaml", "agent: agent.py:answer\ntests: [{name: passes, live: true, input: Go, expect: {model_calls: 1}}]"
        )
        assert_as_named(project.run("a.yaml", "--record", env=KEYS))

        assert_as_named(project.run("a.yaml"))
