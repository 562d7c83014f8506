"""An agent that cannot be forked keeps its libraries loaded, and no test can tell."""

from tests.support.serving import assert_as_named
from tests.support.systems import SPAWN, START_METHODS

# Each import of this library is counted, in a folder that the test can see.
COMPANY = """
import os
with open(os.environ["IMPORTS"], "a") as file:
    file.write("x")
REGION, hooks, settings = os.environ.get("REGION"), [], {"retries": 0}
class Client:
    def send(self): return "sent"
"""
# None of this can be put back in place, and all of it would be there twice after a second import.
AGENT = """
import atexit, logging, os, sqlite3, sys, warnings
os.environ["REGION"] = os.environ.get("REGION", "") + "eu"
import company, tables
logging.getLogger("app").addHandler(logging.FileHandler("app.log"))
warnings.filterwarnings("ignore", str(len(warnings.filters)))
sys.path.append("plugins")
company.hooks.append(lambda: 1)
company.settings["retries"] += 1
send = company.Client.send
company.Client.send = lambda self: send(self) + "!"
database = sqlite3.connect("shop.db")
database.execute("create table t (n)")
atexit.register(lambda: database.close())

def answer(text):
    import late
    (log := logging.getLogger("app")).error("a")
    company.hooks.append(text)
    rows = database.execute("insert into t values (1)").lastrowid
    database.commit()
    return str([
        company.REGION, os.environ["REGION"], len(company.hooks), company.settings, company.Client().send(), rows,
        len(log.handlers), open("app.log").read().split(), sys.path.count("plugins"), next(tables.ids), next(late.ids),
    ])
"""
ANSWER = "['eu', 'eu', 2, {'retries': 1}, 'sent!', 1, 1, ['a'], 1, 1, 1]"


def run_many(project, outside, agent, answer, env, repeat=6):
    """It gives the number of times that the library was imported."""
    project.write("site-packages/company.py", COMPANY)
    project.write("agent.py", agent)
    test = f'{{name: passes, repeat: {repeat}, input: hi, expect: {{answer: "{answer}"}}}}'
    project.write("s.yaml", f"agent: agent.py:answer\npythonpath: site-packages\ntests: [{test}]")
    assert_as_named(project.run("s.yaml", "-j1", env=env | {"IMPORTS": str(outside / "imports")}))
    return len((outside / "imports").read_text())


@START_METHODS
def test_only_the_users_code_is_imported_again(project, outside, start):
    for name in ("tables", "late"):
        project.write(f"{name}.py", "ids = (n for n in range(1, 9))")

    assert run_many(project, outside, AGENT, ANSWER, start) == 2


def test_plain_state_is_put_back_with_no_import(project, outside):
    agent = """
    import company, os
    calls, seen = [], set()
    class Shop: orders = 0

    def answer(text):
        calls.append(text), seen.update(range(len(seen), len(seen) + 99)), company.hooks.append(text)
        Shop.orders += 1
        os.environ["N"] = os.environ.get("N", "") + "x"
        return f"{len(calls)} {len(seen)} {len(company.hooks)} {Shop.orders} {os.environ['N']}"
    """

    assert run_many(project, outside, agent, "1 99 1 1 x", SPAWN) == 1


@START_METHODS
def test_a_library_that_cannot_be_put_back_gets_a_new_process(project, outside, start):
    project.write("site-packages/ids.py", "numbers = (n for n in range(1, 9))")
    agent = "import company, ids\nheld, first = open(__file__), next(ids.numbers)\n"

    run_many(project, outside, f"{agent}def answer(text): return f'{{first}} {{next(ids.numbers)}}'", "1 2", start, 3)


def test_a_library_still_finds_what_was_set_before_its_import(project, outside):
    project.write("site-packages/plugin.py", "from company import REGION")
    agent = "import company\ncompany.REGION = 'set'\nimport plugin\nheld = open(__file__)\n"

    assert run_many(project, outside, f"{agent}def answer(text): return plugin.REGION", "set", {}, repeat=3) <= 3
