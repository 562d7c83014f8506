"""The two ways in which the network is guarded: by the kernel, and as on systems whose kernel cannot."""

import sys

import pytest

GUARDS = [pytest.param("kernel", marks=pytest.mark.skipif(sys.platform != "linux", reason="It is Linux's.")), "proxy"]


def guarded_by(guard, project):
    """The environment for a run. Systems without the kernel's help also have no fork."""
    if guard == "kernel":
        return {}
    site = project.write("site/sitecustomize.py", "import specrunner.seccomp as seccomp; seccomp.MACHINES.clear()")
    return {"PYTHONPATH": str(site.parent), "SPECRUNNER_START_METHOD": "spawn"}
