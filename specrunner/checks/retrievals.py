from collections.abc import Iterator

from specrunner.checks.check import Findings, check
from specrunner.matchers.count import Count
from specrunner.matchers.data import Data, data_miss
from specrunner.matchers.model import Miss, NonEmpty, Phrase, about
from specrunner.matchers.request import text_miss
from specrunner.matchers.text import Text
from specrunner.phrasing import counted, listed, shorten
from specrunner.result import Finding
from specrunner.signals import Signal
from specrunner.transcript import Retrieval, Transcript


class SearchPattern(NonEmpty):
    """A search of a vector store or a retriever. Text alone is its query."""

    scalar_means = ("query",)
    query: Text | None = about("The text that was searched for.")
    filter: Data = about("The filter, in the store's own form. null means that there was none.")
    k: Count | None = about("How many documents were asked for.")

    def misses(self, search: Retrieval) -> Iterator[Miss]:
        if self.query and (miss := text_miss(self.query, search.query, "the query", "query")):
            yield miss
        if "filter" in self.model_fields_set and (miss := data_miss(self.filter, search.filter)):
            yield miss.within("filter")
        if self.k and search.k is None:
            yield Miss("is missing", Phrase(str(self.k)), Phrase("nothing")).within("k")
        elif self.k and (miss := self.k.miss(search.k or 0)):
            yield miss.within("k")


@check(example="[{query: {contains: refund}, filter: {tenant: acme}, k: 4}]", needs=Signal.RETRIEVALS)
def retrievals(expected: list[SearchPattern], seen: Transcript) -> Findings:
    """All searches of vector stores and retrievers, in order. A retriever that only uses others is not among them."""
    if (number := len(seen.retrievals)) != len(expected):
        made = listed(shorten(str(search), 200) for search in seen.retrievals)
        times = counted(number, "time")
        yield Finding(f"the agent searched {times}, not {len(expected)}", (number,), str(len(expected)), made)
    for index, (pattern, search) in enumerate(zip(expected, seen.retrievals, strict=False)):
        yield from (miss.finding(f"search {index + 1}", index) for miss in pattern.misses(search))
