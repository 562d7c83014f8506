"""No test sees a setting, or a library's state, that an earlier one has changed."""

from tests.support.systems import with_fork

# What the agent does when it is imported, what it reads, and how it then changes that.
SETTINGS = {
    "a package that starts like mcp": ("import mcp_company as m", "m.kept[:]", "m.kept.append(1)"),
    "one that starts like rich": ("from richmond_crm import add, count", "count()", "add()"),
    "one that starts like langchain": ("from langchain_acme import add, count", "count()", "add()"),
    "one under google": ("from google.acme import add, count", "count()", "add()"),
    "socket timeout": ("import socket", "socket.getdefaulttimeout()", "socket.setdefaulttimeout(3)"),
    "LLM cache": (
        "from langchain_core import caches\nfrom langchain_core.globals import get_llm_cache, set_llm_cache",
        "get_llm_cache()",
        "set_llm_cache(caches.InMemoryCache())",
    ),
    "SDK client": ("import openai; c = openai.OpenAI()", "c.max_retries", "c.max_retries = 9"),
    "its headers": (
        "import openai; c = openai.OpenAI().chat",
        "[*c._client._custom_headers]",
        "c._client._custom_headers['a'] = 'b'",
    ),
    "a model's client": (
        "from langchain_openai import ChatOpenAI; m = ChatOpenAI()",
        "m.root_client.api_key",
        "m.root_client.api_key = 'other'",
    ),
    "decimal": ("import decimal; decimal.Decimal(1) + 1", "decimal.getcontext().prec", "decimal.getcontext().prec = 2"),
    "decimal default": ("from decimal import DefaultContext as d", "d.prec", "d.prec = 2"),
    "locale": ("from locale import LC_NUMERIC, setlocale", "setlocale(LC_NUMERIC)", "setlocale(LC_NUMERIC, 'C.UTF-8')"),
    "logging off": ("import logging", "logging.root.manager.disable", "logging.disable()"),
    "a logger off": ("import logging; log = logging.getLogger('a')", "log.disabled", "log.disabled = True"),
    "logging beside an import": (
        "import logging",
        "logging.root.level",
        "__import__('wave'); logging.root.setLevel(5)",
    ),
    "propagation": ("import logging; log = logging.getLogger('a')", "log.propagate", "log.propagate = False"),
    "a logger's extra": (
        "import logging; log = logging.LoggerAdapter(logging.root, {'users': []})",
        "log.extra['users'][:]",
        "log.extra['users'].append(1)",
    ),
    "a handler's formatter": (
        "import logging; logging.basicConfig()",
        "logging.root.handlers[0].formatter.datefmt",
        "logging.root.handlers[0].setFormatter(logging.Formatter(datefmt='%Y'))",
    ),
    "a formatter": (
        "import logging; logging.basicConfig()",
        "logging.root.handlers[0].formatter.datefmt",
        "logging.root.handlers[0].formatter.datefmt = '%Y'",
    ),
    "its own decimal context": ("import decimal; c = decimal.Context()", "c.prec", "c.prec = 2"),
    "decimal flags": ("import decimal as d", "d.getcontext().flags[d.Inexact]", "d.Decimal(1) / 3"),
    "TLS": ("import ssl; c = ssl.create_default_context()", "c.check_hostname", "c.check_hostname = False"),
    "a library's class": ("import requests", "requests.Session.send is print", "requests.Session.send = print"),
    "one under another name": ("from json import JSONDecoder as D", "hasattr(D, 'mine')", "D.mine = 1"),
    "YAML": ("import yaml", "'!a' in yaml.Loader.yaml_constructors", "yaml.add_constructor('!a', print)"),
    "event loop": (
        "import asyncio\ndef has_loop():\n try: return bool(asyncio.get_event_loop())\n except RuntimeError: pass",
        "has_loop()",
        "asyncio.run(asyncio.sleep(0))",
    ),
    "umask": ("import os\ndef read():\n os.umask(old := os.umask(0))\n return old", "read()", "os.umask(0o27)"),
    "recursion limit": ("import sys", "sys.getrecursionlimit()", "sys.setrecursionlimit(5000)"),
    "signal": ("import signal", "signal.getsignal(signal.SIGALRM)", "signal.signal(signal.SIGALRM, print)"),
    "opener": ("import urllib.request", "urllib.request._opener", "urllib.request.install_opener(object())"),
    "a library's table": ("import mimetypes", "mimetypes.common_types.get('.a')", "mimetypes.common_types['.a'] = 'a'"),
    "a submodule": ("import os", "hasattr(os.path, 'mine')", "os.path.mine = 1"),
    "csv": ("import csv", "csv.field_size_limit()", "csv.field_size_limit(7)"),
    "a module imported late": ("", "hasattr(__import__('colorsys'), 'a')", "import colorsys; colorsys.a = 1"),
}
COUNTER = "kept = []\nadd, count = lambda: kept.append(1), lambda: len(kept)"


def write(project):
    for module in ("mcp_company", "richmond_crm", "langchain_acme", "google/acme"):
        project.write(f"site-packages/{module}.py", COUNTER)
    tests = ""
    for number, (name, (at_import, read, change)) in enumerate(SETTINGS.items()):
        body = f"before = {read}\n {change}\n print(before)\n return str(before != {read})"
        project.write(f"agent{number}.py", f"{at_import}\ndef answer(text):\n {body}\n")
        tests += f'\n- {{name: "{name}", agent: "agent{number}.py:answer", repeat: 3, input: hi}}'
    project.write("s.yaml", f"pythonpath: site-packages\nexpect: {{answer: 'True'}}\ntests:{tests}")


@with_fork
def test_each_test_reads_the_same(project):
    write(project)

    run = project.run("s.yaml", "-j1")

    assert len(run.cases) == 3 * len(SETTINGS)
    assert {name: case.text for name, case in run.cases.items() if case.status != "passed"} == {}
