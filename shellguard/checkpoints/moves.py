"""Following paths through the moves that a draft was told of, which may or may not have happened yet."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator

from shellguard.disk.paths import lineage


class Moves:
    def __init__(self, moves: Iterable[tuple[str, str]] = ()) -> None:
        self._moves: list[tuple[str, str]] = []
        self._from: dict[str, list[int]] = defaultdict(list)
        self._onto: dict[str, list[int]] = defaultdict(list)
        self._into: dict[str, list[int]] = defaultdict(list)  # by every folder above the destination
        for source, destination in moves:
            self.add(source, destination)

    def add(self, source: str, destination: str) -> None:
        number = len(self._moves)
        self._moves.append((source, destination))
        self._from[source].append(number)
        self._onto[destination].append(number)
        for folder in list(lineage(destination))[1:]:
            self._into[folder].append(number)

    def is_latest(self, source: str, destination: str) -> bool:
        """Whether nothing has moved to or from either place since this very move was announced."""
        onto = self._onto.get(destination)
        if not onto or self._from.get(source, [-1])[-1] != onto[-1]:
            return False
        return max(self._onto.get(source, [-1])[-1], self._from.get(destination, [-1])[-1]) < onto[-1]

    def take_origins(self, path: str) -> set[str]:
        """Every place at which whatever ends up at or below `path` may be now. The caller saves all of it."""
        found = set()
        stack = [(path, len(self._moves))]
        while stack:
            place, limit = stack.pop()
            found.add(place)
            for above in list(lineage(place))[1:]:
                earlier = [number for number in self._onto.get(above, ()) if number < limit]
                stack += [(self._moves[number][0] + place[len(above) :], number) for number in earlier]
            # These are saved whole now, so need no second visit: many moves onto one name stay linear.
            for table in (self._onto, self._into):
                if numbers := table.get(place):
                    stack += [(self._moves[number][0], number) for number in numbers if number < limit]
                    table[place] = [number for number in numbers if number >= limit]
        return found

    def stops(self, path: str) -> Iterator[str]:
        """Where each move in turn takes `path`."""
        done = -1
        while True:
            options = [self._from[place] for place in lineage(path) if place in self._from]
            later = [numbers[bisect_right(numbers, done)] for numbers in options if numbers[-1] > done]
            if not later:
                return
            done = min(later)
            source, destination = self._moves[done]
            path = destination + path[len(source) :]
            yield path
