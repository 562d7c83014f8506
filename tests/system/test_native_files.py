"""Real libraries that open files in native code see the test's files, and leave the user's alone."""

import duckdb
import pandas

from tests.intercept.test_files import contents, each_three_times, fill
from tests.support.serving import assert_as_named

# Each finds the files untouched, and then sees its own change.
CHANGES = {
    "duckdb": "import duckdb; d = duckdb.connect('w.duckdb'); assert d.execute('delete from t').fetchall() == [(1,)]",
    "duckdb on other files": "import duckdb; duckdb.sql(\"copy (select 5 n) to 'q.csv'\"); "
    "open('q.csv', 'a').write('6\\n'); "
    "assert duckdb.connect().execute(\"select sum(n) from read_csv('q.csv')\").fetchall() == [(11,)]",
    "chroma": "import chromadb; c = chromadb.PersistentClient('data'); "
    "c = c.create_collection('abc', embedding_function=None); "
    "c.add(ids=['a'], embeddings=[[1, 2]]); assert os.path.exists('data/chroma.sqlite3')",
    "faiss": "import faiss; assert not os.path.exists('i'); faiss.write_index(faiss.IndexFlatL2(2), 'i'); "
    "assert faiss.read_index('i').d == 2",
    "pandas": "import pandas as p; p.concat([p.read_parquet('t.parquet')] * 2).to_parquet('t.parquet'); "
    "assert len(p.read_parquet('t.parquet')) == 2",
    "pyarrow": "import pyarrow.parquet as p; t = p.read_table('t.parquet'); assert len(t) == 1; "
    "p.write_table(t[:0], 't.parquet'); assert not len(p.read_table('t.parquet'))",
    "polars": "import polars as p; p.read_parquet('t.parquet').write_csv('a.txt'); "
    "assert len(p.read_csv('a.txt')) == 1",
    "lxml": "from lxml import etree; Path('a.txt').write_text('<a/>'); "
    "assert etree.parse('a.txt').getroot().tag == 'a'",
    "uvloop": "import asyncio, uvloop; loop = uvloop.new_event_loop(); "
    "child = loop.run_until_complete(asyncio.create_subprocess_shell('echo $STRIPE_KEY >> a.txt')); "
    "loop.run_until_complete(child.wait()); assert open('a.txt').read() == 'ask-specrunner-placeholder\\n'",
}


def test_an_agent_may_hold_objects_of_such_a_library(project):
    project.write("a.py", "import faiss\nindex = faiss.IndexFlatL2(2)\ndef size(text): return str(index.d)")
    project.write("a.yaml", "agent: a.py:size\ntests: [{name: passes, repeat: 2, input: a, expect: {answer: '2'}}]")

    assert_as_named(project.run("a.yaml"))


def test_no_change_outlasts_its_test(project):
    env = fill(project) | {"STRIPE_KEY": "9fK2mQ7xW1zR8vB4nL6t", "ANONYMIZED_TELEMETRY": "False"}
    with duckdb.connect(project.folder / "app/w.duckdb") as database:
        database.execute("create table t as select 1 n")
    pandas.DataFrame({"n": [1]}).to_parquet(project.folder / "app/t.parquet")
    each_three_times(project, CHANGES)
    before = contents(project)

    assert_as_named(project.run("a.yaml", env=env))

    assert contents(project) == before
