"""The default number of workers keeps to a container's quota."""

import os

import pytest

from specrunner.run.processes.cores import usable_cores

VERSION_1 = {"cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/", {"cpu.max": "20000 100000\n"}, 1),
        ("0::/", {"cpu.max": "max 100000\n"}, 8),
        ("0::/", {"cpu.max": "1600000 100000\n"}, 8),
        ("0::/ci/job", {"ci/cpu.max": "300000 100000\n", "ci/job/cpu.max": "max 100000\n"}, 3),
        ("3:cpuset:/\n2:cpu,cpuacct:/docker/1", VERSION_1 | {"cpu/cpu.cfs_quota_us": "400000\n"}, 4),
        ("2:cpu:/", VERSION_1 | {"cpu/cpu.cfs_quota_us": "-1\n"}, 8),
        (None, {}, 8),
    ],
)
def test_the_quota_limits_the_cores(project, monkeypatch, groups, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(8), raising=False)
    if groups:
        project.write("proc/self/cgroup", groups)
    for name, text in files.items():
        project.write(f"sys/fs/cgroup/{name}", text)

    assert usable_cores(project.folder) == cores
