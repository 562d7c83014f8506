"""The clock beside real services and models. What needs neither is in tests/cases/world/time.yaml."""

import time
from itertools import pairwise

from tests.support.model_server import plain_reply
from tests.support.serving import KEYS, assert_as_named, served
from tests.support.systems import START_METHODS

AGENT = """
    import os, subprocess, sys, threading, time
    import httpx
    from langchain_openai import ChatOpenAI

    client = httpx.Client()

    def signed():
        return f"signed-in-{time.gmtime().tm_year}"

    def polls(text):
        for _ in range(3):
            client.get(os.environ["SERVICE_URL"] + "/service/job")
            time.sleep(0.2)

    def asks(text):
        threading.Timer(200, print).start()
        for _ in range(2):
            ChatOpenAI(model="gpt-4o", api_key=signed).invoke(text)
            time.sleep(0.2)
        return str(time.gmtime().tm_year)

    def charges_late(text):
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        threading.Timer(100, client.post, ["https://bank.test/charge"]).start()
        return text

    def sleeps(text):
        time.sleep(600)
        return text

    def has_a_child(text):
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        time.sleep(600)
"""


class Timed(list):
    """A list that keeps the real time at which each item came, in its place."""

    def append(self, item):
        super().append(time.monotonic())


def test_waiting_is_real_beside_real_services_and_a_timeout_says_so(tmp_path):
    said = []
    with served(tmp_path, lambda call: said.append(call.key) or plain_reply(call)) as (project, server):
        server.calls, server.requests = Timed(), Timed()
        project.write("agent.py", AGENT)
        project.write(
            "s.yaml",
            """
            tests:
              - {name: passes, agent: "agent.py:polls", allow_hosts: [127.0.0.1], input: Go, repeat: 2,
                 expect: {seconds: 30}}
              - {name: passes live, agent: "agent.py:asks", live: true, now: "2001-02-03T04:05:06Z", input: Go,
                 expect: {answer: "2001"}}
              - {name: "errors at last: because a child process is running", agent: "agent.py:has_a_child", timeout: 2,
                 input: Go, expect: {seconds: 30}}
              - {name: "fails late: bank.test/charge", agent: "agent.py:charges_late", timeout: 4, input: Go,
                 expect: {answer: Go}}
              - {name: "errors asleep: count as a hang", agent: "agent.py:sleeps", timeout: 1, input: Go,
                 expect: {answer: Go}}
            """,
        )

        assert_as_named(project.run("s.yaml", "--live", "-j1", env=KEYS))

    polls = server.requests
    assert (len(polls), len(server.calls)) == (6, 2)
    assert all(b - a >= 0.2 for times in (polls[:3], polls[3:], server.calls) for a, b in pairwise(times))
    assert set(said) == {f"signed-in-{time.gmtime().tm_year}"}


@START_METHODS
def test_a_worker_that_has_skipped_time_is_used_again_with_the_real_date(project, start):
    project.write("agent.py", "import os, time\ndef nap(text): print(time.sleep(int(text)), os.getpid(), time.time())")
    tests = "".join(f"\n  - {{name: nap {nap}, input: '{nap}', expect: {{seconds: 4000}}}}" for nap in (3600, 0))
    project.write("s.yaml", f"agent: agent.py:nap\ntests:{tests}")

    run = project.run("s.yaml", "-j1", "--json", "r.json", env=start)

    (first, then), (second, now) = (case.output.split()[-2:] for case in run.cases.values())
    assert first == second
    assert float(now) <= time.time() < float(then)
    assert project.json("r.json")["tests"][0]["seconds"] < 3600
