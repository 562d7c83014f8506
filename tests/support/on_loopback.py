"""Runs a command with no keys, and with every model and service address pointing at a listener on loopback."""

import socket
import subprocess
import sys

from tests.support.project import ROOT, Project

with socket.create_server(("127.0.0.1", 0)) as listener:
    env = Project(ROOT, f"http://127.0.0.1:{listener.getsockname()[1]}").env
    sys.exit(subprocess.run(sys.argv[1:], env=env).returncode)
