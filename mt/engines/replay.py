"""Searches whose step is recorded as a CUDA graph, and which are used again for each batch of their shape."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence

from mt.decoding.hypothesis import Hypothesis
from mt.decoding.search import Search
from mt.fast.graphs import Graphs, Work
from mt.model.tokens import Tokens

SEARCHES_KEPT = 4  # each keeps its batch's cache
STEPS_BETWEEN_CHECKS = 4  # asking whether a search is done makes the host wait for the device


class RecordedSearches:
    def __init__(self, graphs: Graphs) -> None:
        self._graphs = graphs
        self._recorded: OrderedDict[Hashable, tuple[Search, Work]] = OrderedDict()  # least recently used first
        self._lock = threading.Lock()  # a graph always works in the same memory

    def run(
        self, key: Hashable, new_search: Callable[[], Search], source: Tokens, limits: Sequence[int]
    ) -> list[list[Hypothesis]]:
        """Search a batch. `key` is everything that the recorded step depends on, and a new key calls `new_search`."""
        with self._lock:
            search, replay_step = self._take_first_step(key, new_search, source, limits)
            for taken in range(1, search.steps):
                if taken % STEPS_BETWEEN_CHECKS == 0 and search.is_done():
                    break
                replay_step()
            return search.results()

    def forget(self) -> None:
        """Free the memory that the searches hold."""
        with self._lock:
            self._recorded.clear()

    def _take_first_step(
        self, key: Hashable, new_search: Callable[[], Search], source: Tokens, limits: Sequence[int]
    ) -> tuple[Search, Work]:
        if key in self._recorded:
            search, replay_step = self._recorded.pop(key)
            search.start(source, limits)
            replay_step()
        else:
            search = new_search()
            search.start(source, limits)
            replay_step = self._graphs.record(search.step)
        self._recorded[key] = search, replay_step
        if len(self._recorded) > SEARCHES_KEPT:
            self._recorded.popitem(last=False)
        return search, replay_step
