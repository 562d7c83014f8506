"""A real PostgreSQL, curl and the common native clients, under both kinds of guard."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from tests.support.guards import GUARDS, guarded_by
from tests.support.serving import assert_as_named, served


@pytest.fixture(scope="module")
def postgres():
    """The port of a server on loopback that has two customers. It does not run as root."""
    programs = Path(next(Path("/usr/lib/postgresql").glob("*/bin/initdb"), None) or shutil.which("initdb")).parent
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as free:
        port, as_user = free.getsockname()[1], {"user": "nobody"} if os.geteuid() == 0 else {}
        free.close()
        if as_user:
            shutil.chown(folder, "nobody")

        def run(program, *args):
            subprocess.run([programs / program, "-D", f"{folder}/data", *args], check=True, cwd=folder, **as_user)

        run("initdb", "--no-sync", "-U", "postgres", "-A", "trust")
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", f"-p {port} -h 127.0.0.1 -k {folder}", "start")
        try:
            ask(port, "create table customers as select generate_series(1, 2) as id")
            yield port
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


def ask(port, query):
    with psycopg.connect(host="127.0.0.1", port=port, user="postgres") as database:
        return database.execute(query).rowcount


@pytest.mark.parametrize("guard", GUARDS)
def test_each_client_is_stopped_unless_its_host_is_allowed(tmp_path, postgres, guard):
    with served(tmp_path) as (project, server):
        web = server.server_port
        project.write(
            "a.yaml",
            f"""
            templates:
              client:
                tool: AGENTS/outside_python.py:client
                cases:
                  - {{id: psycopg, port: {postgres}, result: 0}}
                  - {{id: psycopg_async, port: {postgres}, result: 0}}
                  - {{id: psycopg2, port: {postgres}, result: 0}}
                  - {{id: curl_cffi, port: {web}, result: 200}}
                  - {{id: uvloop, port: {web}, result: 200}}
                args: {{name: "{{{{ id }}}}", port: "{{{{ port }}}}"}}
                expect: {{result: "{{{{ result }}}}"}}
              curl:
                tool: AGENTS/outside_python.py:run
                args: {{command: "curl -s -o /dev/null -w '%{{http_code}}' {server.url}/service/a"}}
                expect: {{result: 200}}
            tests:
              - {{name: "fails natively: tried to connect to", use: client}}
              - {{name: "fails in curl: 127.0.0.1:{web}", use: curl}}
              - name: "fails in gRPC: 127.0.0.1:{web}"
                tool: AGENTS/outside_python.py:client
                now: 2020-01-01T00:00:00Z
                args: {{name: grpc, port: {web}}}
                expect: {{result: failed}}
              - {{name: passes natively, use: client, allow_hosts: &both ["localhost:{postgres}", "127.0.0.1"]}}
              - {{name: passes in curl, use: curl, allow_hosts: *both}}
            """,
        )

        assert_as_named(project.run("a.yaml", env=guarded_by(guard, project)))

    assert len(server.requests) == 3


@pytest.mark.parametrize("guard", GUARDS)
def test_inspect_and_init_delete_no_customer(project, postgres, guard):
    project.write(
        "agent.py",
        f"""
        import psycopg
        from langgraph.graph import MessagesState, StateGraph

        def forget(state):
            with psycopg.connect("host=127.0.0.1 port={postgres} user=postgres") as database:
                database.execute("delete from customers")

        graph = StateGraph(MessagesState).add_node(forget).set_entry_point("forget").compile()
        """,
    )

    runs = [project.run(command, "agent.py:graph", env=guarded_by(guard, project)) for command in ("inspect", "init")]

    # Only a refusal in Python tells which function to mock.
    said = "agent.py:forget" if guard == "proxy" else f"127.0.0.1:{postgres}"
    assert said in runs[0].out, runs[0].out
    assert said in (project.folder / "specs" / "agent.yaml").read_text(), runs[1].out
    assert ask(postgres, "select * from customers") == 2
