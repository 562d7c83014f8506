from specrunner.checks.check import Findings, check
from specrunner.matchers.data import Data, data_miss
from specrunner.matchers.model import NonEmpty, OneOrMany, Some, Words, about, as_written
from specrunner.matchers.pairing import pair_up
from specrunner.matchers.text import Text
from specrunner.phrasing import as_json, listed, quoted
from specrunner.result import Finding
from specrunner.signals import Signal
from specrunner.transcript import StoredItem, Transcript


class ItemPattern(NonEmpty):
    """An item in the long-term store."""

    namespace: OneOrMany[Words] | None = about("The item's whole namespace.")
    key: Text | None = about("The item's key. Leave it out if the agent makes one up.")
    value: Data = about("The item's value.")

    def addresses(self, item: StoredItem) -> bool:
        return self.namespace in (None, list(item.namespace)) and (self.key is None or self.key.holds(item.key))

    def fits(self, item: StoredItem) -> bool:
        return self.addresses(item) and not ("value" in self.model_fields_set and data_miss(self.value, item.value))


@check(example="[{namespace: [users, u1], key: diet, value: {likes: pizza}}]", needs=Signal.STORE)
def store(expected: Some[ItemPattern], seen: Transcript) -> Findings:
    """Items that exist in the long-term store. It may have others."""
    placed = set(pair_up(expected, seen.store, ItemPattern.fits).values())
    for index, pattern in enumerate(expected):
        if index in placed:
            continue
        there = [item for item in seen.store if pattern.addresses(item)]
        if len(there) == 1 and not pattern.fits(there[0]) and (miss := data_miss(pattern.value, there[0].value)):
            yield miss.finding(f"the item {there[0].key}", index, "value")
        else:
            held = listed(f"{'/'.join(item.namespace)} {item.key}: {quoted(item.value)}" for item in seen.store)
            yield Finding("the store has no such item", (index,), as_json(as_written(pattern)), held)
