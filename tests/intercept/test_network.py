"""Nothing leaves a test through native code or a child process, and no real key reaches a child."""

import shutil
import socket
import subprocess
import sys

import pytest

from tests.support.guards import GUARDS, guarded_by
from tests.support.project import AGENTS, COMMAND
from tests.support.serving import KEYS, assert_as_named, served

GET = "PYTHON -S -c 'import urllib.request as r, sys; print(r.urlopen(sys.argv[1]).status)'"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux's kernel guards the network.")


@linux_only
def test_the_kernel_refuses_every_way_out_and_the_test_fails(project):
    port = project.env["SERVICE_URL"].rpartition(":")[2]
    project.write("at_import.py", f"import outside_python\noutside_python.connect({port})\ndef echo(text): return text")
    project.write(
        "own.py",
        "import socket\ns = socket.create_server(('127.0.0.1', 0))\n"
        "socket.create_connection(s.getsockname())\nprint('own')",
    )
    project.write(
        "a.yaml",
        f"""
        pythonpath: AGENTS
        vars:
          get: "{GET} http://127.0.0.1:{port}"
        tests:
          - name: "fails natively: the agent tried to connect to 127.0.0.1:{port}"
            tool: AGENTS/outside_python.py:connect
            matrix: {{kind: [tcp, udp]}}
            args: {{port: {port}, kind: "{{{{ kind }}}}"}}
            expect: {{result: "-1"}}
          - name: "fails in a child: tried to connect to 127.0.0.1:{port}"
            tool: "AGENTS/outside_python.py:run"
            args: {{command: "{{{{ get }}}}"}}
            expect: {{result: ""}}
          - name: "fails in a child that nobody waits for: 127.0.0.1:{port}"
            tool: "AGENTS/outside_python.py:start"
            args: {{command: "({{{{ get | replace('PYTHON', '{sys.executable}') }}}} &)"}}
            expect: {{result: started}}
          - name: "fails at the import: 127.0.0.1:{port}"
            agent: at_import.py:echo
            input: hi
            expect: {{answer: hi}}
          - name: "fails on another port of an allowed host: 127.0.0.1:{port}"
            tool: AGENTS/outside_python.py:connect
            allow_hosts: ["localhost:1"]
            args: {{port: {port}}}
            expect: {{result: "-1"}}
          - name: passes when a child talks only to itself
            tool: "AGENTS/outside_python.py:run"
            args: {{command: PYTHON -S {project.folder}/own.py}}
            expect: {{result: {{contains: own}}}}
        """,
    )

    assert_as_named(project.run("a.yaml"))


@linux_only
def test_a_lookup_is_named_and_not_sent(project):
    query = "bytes(2) + bytes([1, 0, 0, 1, *[0] * 6, 4]) + b'shop' + bytes([4]) + b'test' + bytes([0, 0, 1, 0, 1])"
    with socket.socket(type=socket.SOCK_DGRAM) as name_server:
        name_server.bind(("127.0.0.1", 0))
        port = name_server.getsockname()[1]
        project.write(
            "ask.py",
            f"import socket\ns = socket.socket(type=2)\ns.connect(('127.0.0.1', {port}))\nprint(s.send({query}))",
        )
        test = f"tool: AGENTS/outside_python.py:run, args: {{command: PYTHON -S {project.folder}/ask.py}}"
        project.write(
            "a.yaml",
            f"""
            expect: {{result: {{contains: "27"}}}}
            tests:
              - {{name: "fails by name: shop.test", allow_hosts: ["127.0.0.1:{port}"], {test}}}
              - {{name: passes, allow_hosts: ["127.0.0.1:{port}", "*.test:443"], {test}}}
            """,
        )

        assert_as_named(project.run("a.yaml"))

        name_server.setblocking(False)
        assert b"shop" in name_server.recv(99)
        with pytest.raises(BlockingIOError):
            name_server.recv(99)


@linux_only
def test_a_lookup_is_named_on_a_machine_with_no_network(project):
    offline = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("unshare") or subprocess.run([*offline, "true"], check=False).returncode:
        pytest.skip("No network namespace can be made here.")
    project.write(
        "agent.py", "import ctypes\ndef answer(text): return str(ctypes.CDLL(None).gethostbyname(b'shop.test'))"
    )
    test = "{name: 'fails: shop.test', input: Go, expect: {answer: '0'}}"
    project.write("a.yaml", f"agent: agent.py:answer\ntests: [{test}]")

    ran = subprocess.run([*offline, *COMMAND, "a.yaml"], cwd=project.folder, env=project.env, capture_output=True)

    assert ran.returncode == 1
    assert b"tried to connect to shop.test" in ran.stdout


@pytest.mark.parametrize("guard", GUARDS)
def test_an_mcp_server_reaches_only_an_allowed_host_and_has_no_real_key(tmp_path, guard):
    with served(tmp_path) as (project, server):
        project.write(".env", "STRIPE_KEY=sk_live_4eC39HqLyjWDarjtT1zdp7dc\nREGION=eu\n")
        project.write("server.py", (AGENTS / "mcp_caller.py").read_bytes())
        project.write("agent.py", (AGENTS / "mcp_client.py").read_text().replace("mcp_server.py", "server.py"))
        project.write(
            "a.yaml",
            f"""
            agent: agent.py:in_one_session
            templates:
              call:
                input: Go
                responses: [{{tool_calls: [{{name: call, args: {{url: "{server.url}/service/a"}}}}]}}, Done.]
            tests:
              - {{name: "fails unallowed: 127.0.0.1:{server.server_port}", use: call, expect: {{answer: Done.}}}}
              - name: passes
                use: call
                allow_hosts: ["127.0.0.1:{server.server_port}"]
                expect: {{tool_messages: [called with sk-specrunner in eu]}}
            """,
        )

        assert_as_named(project.run("a.yaml", env=guarded_by(guard, project)))

    assert [path for _, path, _ in server.requests] == ["/service/a"]


def test_no_real_key_reaches_a_child(project):
    keys = {
        "STRIPE_KEY": "sk_live_4eC39HqLyjWDarjtT1zdp7dc",
        "GITHUB_PAT": "9fK2mQ7xW1zR8vB4nL6t",
        "DB_PASSWORD": "hunter2",
        "DATABASE_URL": "postgresql://app:p%40ssW0rd9x@db.test/shop",
    }
    project.write(
        ".env", "MAPS_KEY=AIzaSyD8fK2mQ7xW1zR8vB4nL6tJ3hG5dS0aP9u\nHOOK=https://a.test/hooks/7xW1zR8vB4nL6tJ3hG5dS0\n"
    )
    project.write(".env.windows", "OTHER_PASSWORD=x7W0rd9x\r\n".encode("utf-16"))
    project.write(".env.local", 'MAIL_PASSWORD="vB4n\\"L6tQ"\n# OLD_PASSWORD=zR8vB4nQ1\n')
    project.write(
        "agent.py",
        """
        import multiprocessing, os, subprocess

        def answer(text):
            key = os.environ["GITHUB_PAT"]
            subprocess.run("cat >> seen", shell=True, input=os.environ["STRIPE_KEY"], text=True)
            os.system("env >> seen")
            command = ["sh", "-c", "(env; cat .env*; echo $0) >> seen", f"Bearer {key}"]
            subprocess.run(command, env=os.environ | {"A": key})
            os.waitpid(os.posix_spawn("/bin/sh", ["sh", "-c", "env >> seen"], os.environ), 0)
            child = multiprocessing.get_context("spawn").Process(target=os.system, args=["env >> seen"])
            child.start()
            child.join()
            seen = open("seen", errors="replace").read().replace("\\0", "")
            words = ("4eC39Hq", "9fK2mQ7", "hunter2", "D8fK2mQ", "W0rd9x", "vB4n", "on-purpose", "A=sk-spec", "@db.")
            return " ".join(word for word in words if word in seen)
        """,
    )
    test = "{name: passes, input: Go, env: {GIVEN_TOKEN: on-purpose-1}, expect: {answer: on-purpose A=sk-spec @db.}}"
    project.write("a.yaml", f"agent: agent.py:answer\ntests: [{test}]")

    assert_as_named(project.run("a.yaml", env=keys))


@linux_only
def test_a_fork_of_the_agent_hides_no_request(project):
    project.write(
        "agent.py",
        """
        import multiprocessing, os, socket, httpx

        def answer(text):
            address = os.environ["SERVICE_URL"]
            port = int(address.rpartition(":")[2])
            work = (httpx.post, address) if text == "http" else (socket.create_connection, ("127.0.0.1", port))
            child = multiprocessing.get_context("fork").Process(target=work[0], args=work[1:])
            child.start()
            child.join()
            return "done"
        """,
    )
    project.write(
        "a.yaml",
        """
        agent: agent.py:answer
        tests:
          - {name: "fails by a socket: tried to connect to 127.0.0.1", input: socket, expect: {answer: done}}
          - name: "errors by a mock: in a process of its own"
            input: http
            http_mocks: [{url: "*", optional: true}]
            expect: {http: [{url: "*", times: 0}]}
        """,
    )

    assert_as_named(project.run("a.yaml"))


@linux_only
def test_a_judge_may_connect_in_native_code(tmp_path):
    with served(tmp_path, lambda call: {"criterion_1": {"reason": "It is", "met": True}}) as (project, server):
        project.write(
            "agent.py",
            f"""
            import openai, outside_python

            def post(client, *args, original=openai.OpenAI.post, **kwargs):
                assert outside_python.connect({server.server_port}) == "0"
                return original(client, *args, **kwargs)

            openai.OpenAI.post = post
            def echo(text): return text
            """,
        )
        project.write(
            "a.yaml",
            """
            agent: agent.py:echo
            pythonpath: AGENTS
            models: {judge: "openai:judge"}
            tests: [{name: passes, input: Hello, expect: {judge: {criteria: Polite}}}]
            """,
        )

        assert_as_named(project.run("a.yaml", "--live", env=KEYS))
