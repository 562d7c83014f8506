"""What has gone through one queue, semaphore, event or condition."""

from collections import Counter, defaultdict, deque

from specrunner.harness.keys import Key, strand_of


class Channel:
    """The puts and the gets, by their keys. To set, release or notify is a put, and to have waited for that a get."""

    def __init__(self, owner: object) -> None:
        # Kept, so that its id is not used twice.
        self.owner = owner
        self.puts: list[Key] = []
        self.gets: dict[Key, Key] = {}
        """With the put that each one got."""
        self.takers: set[Key] = set()
        """The branches that have asked for an item, whether or not they got one."""
        self.is_anonymous = False
        """Whether a taker cannot tell one item from another, as with a semaphore."""
        self.done: dict[Key, Key] = {}
        """The last `task_done` of each branch."""
        self.set_by: Key | None = None
        """The put that turned an event on."""
        self.listeners: set[Key] = set()
        """The strands that wait for a notice from a condition."""
        self._untaken: dict[int, deque[Key]] = defaultdict(deque)
        self._in_hand: dict[Key, tuple[object, Key]] = {}
        self._heard: Counter[Key] = Counter()

    def put(self, key: Key, item: object) -> None:
        held = self._in_hand.get(strand_of(key))
        if held and held[0] is item:
            # It is a lock, or a client from a pool. Who has it next is chance, and it is no job.
            self.gets.pop(held[1], None)
        else:
            self.puts.append(key)
            self._untaken[id(item)].append(key)

    def withdraw(self, key: Key, item: object) -> None:
        if key in self._untaken[id(item)]:
            self._untaken[id(item)].remove(key)
            self.puts.remove(key)

    def put_of(self, item: object) -> Key | None:
        try:
            return self._untaken[id(item)].popleft()
        except IndexError:
            return None

    def took(self, key: Key, item: object) -> None:
        self._in_hand[strand_of(key)] = item, key

    def next_notice(self, listener: Key) -> Key | None:
        """Each strand hears each put of the others once."""
        while listener in self.listeners and self._heard[listener] < len(self.puts):
            self._heard[listener] += 1
            if strand_of(put := self.puts[self._heard[listener] - 1]) != listener:
                self.listeners.remove(listener)
                return put
        return None
