"""What the snapshot of an agent's objects takes for a change."""

import collections
import functools
import itertools
import threading
import types

import pytest

from specrunner.worker.isolation import settings, snapshot


@pytest.fixture(autouse=True)
def only_the_given_roots(monkeypatch):
    """The modules of these tests would count as the agent's, and pytest changes them."""
    monkeypatch.setattr(snapshot, "is_users_module", lambda module: False)
    # Threads that other tests have left may end at any time.
    monkeypatch.setattr(settings, "_GETTERS", [each for each in settings._GETTERS if each is not threading.enumerate])


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (list, lambda kept: kept.append(1)),
        (lambda: {"a": 1}, lambda kept: kept.update(a=2)),
        (lambda: {"a": 1}, lambda kept: kept.update(b=kept.pop("a"))),
        (lambda: ([1], []), lambda kept: kept[1].append(kept[0].pop())),
        (lambda: [{"deep": (set(),)}], lambda kept: kept[0]["deep"][0].add(1)),
        (lambda: collections.deque([1, 2]), collections.deque.rotate),
        (lambda: types.SimpleNamespace(n=0), lambda kept: setattr(kept, "n", 1)),
        (lambda: functools.partial(print, []), lambda kept: kept.args[0].append(1)),
        (itertools.count, next),
        (bytearray, lambda kept: kept.append(1)),
        (threading.Lock, lambda kept: kept.acquire()),
    ],
)
def test_a_change_is_noticed(make, change):
    taken = snapshot.Snapshot([kept := make()])
    assert taken.is_unchanged()

    change(kept)

    assert not taken.is_unchanged()


def test_a_change_that_is_undone_is_none():
    taken = snapshot.Snapshot([kept := {"items": []}])

    kept["items"].append(1)
    kept["items"].clear()

    assert taken.is_unchanged()


def test_what_cannot_be_seen_into_counts_as_changed():
    assert not snapshot.Snapshot([(each for each in "ab")]).is_unchanged()


def test_the_process_is_watched_too(monkeypatch):
    taken = snapshot.Snapshot([])

    monkeypatch.setenv("LEFT_BEHIND", "1")

    assert not taken.is_unchanged()
