"""A secret stays hidden in the forms that HTTP clients give it."""

import base64

AGENT = """
import os, requests

def answer(text):
    password = os.environ["SHOP_PASSWORD"]
    sent = requests.post("http://127.0.0.1:9/login", data={"password": password}, auth=("bot", password)).request
    print(os.environ["GITHUB_PAT"], os.environ["STORAGE"])
    return f"{sent.body} {sent.headers['Authorization']}"
"""


def test_encoded_and_embedded_secrets_are_masked(project):
    env = {
        "SHOP_PASSWORD": "Tr0ub@dor&3 x/y",
        "GITHUB_PAT": "ghp_0123456789",
        "STORAGE": "Name=a;AccountKey=abcdefgh12",
    }
    project.write("agent.py", AGENT)
    project.write(
        "s.yaml", "agent: agent.py:answer\nhttp_mocks: [{url: '*'}]\ntests: [{name: t, input: hi, expect: {answer: x}}]"
    )

    run = project.run("s.yaml", "--json", "r.json", env=env)

    assert "password=*** Basic ***" in run.out
    assert "*** Name=a;AccountKey=***" in run.out
    stored = (project.folder / "r.json").read_text()
    assert "Tr0ub" not in stored and base64.b64encode(b"bot:Tr0ub").decode() not in stored
