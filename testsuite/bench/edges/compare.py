"""Pairs our edges with GCC's, and says how much differs and where."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import StrEnum

from .graphs import Block, Function, Linkage, Unit

# GCC keeps an edge's count as a fraction of its block's, of which this many bits can be trusted.
PROBABILITY_BITS = 25


class Kind(StrEnum):
    ENTRIES = "entries of a function"
    SHARED_ENTRIES = "entries of a function that several units hold"
    INLINED = "inside a copy that was inlined early"
    OWN = "inside a function"


class Obstacle(StrEnum):
    LIBRARY = "its real body is in a library, where neither side counts"
    VARIES = "it has another graph in each unit, and GCC's counts do not add up"
    UNPAIRED = "it has another graph under GCC's profile"


@dataclass(frozen=True)
class Difference:
    function: str
    place: str
    kind: Kind
    gcc: int
    ours: int
    weight: float

    @property
    def error(self) -> float:
        return abs(self.gcc - self.ours) / max(self.gcc, self.ours)


@dataclass
class Tally:
    """Of what ran, by either side's counts.  An edge weighs the larger of its two."""

    functions: int = 0
    edges: int = 0
    weight: float = 0

    def add(self, counts: list[int]) -> None:
        self.functions += any(counts)
        self.edges += sum(map(bool, counts))
        self.weight += sum(counts)


@dataclass
class Comparison:
    compared: Tally = field(default_factory=Tally)
    left_out: dict[Obstacle, Tally] = field(default_factory=lambda: defaultdict(Tally))
    differences: list[Difference] = field(default_factory=list)


def _counts(function: Function) -> list[int]:
    return [edge.count for _, edge in function.edges()]


def _kind_of(function: Function, block: Block, entries_differ: bool) -> Kind:
    if entries_differ:
        return Kind.ENTRIES if function.linkage == Linkage.OWN else Kind.SHARED_ENTRIES
    return Kind.INLINED if block.was_inlined else Kind.OWN


def _add_pair(result: Comparison, gcc_counts: list[int], copies: list[Function]) -> None:
    """Each of our copies is set against GCC's counts, and together they weigh as one."""
    largest = [max(counts) for counts in zip(gcc_counts, *map(_counts, copies), strict=True)]
    result.compared.add(largest)
    for function in copies:
        edges = function.edges()
        entries_differ = gcc_counts[0] != edges[0][1].count
        for (block, edge), gcc, most in zip(edges, gcc_counts, largest, strict=True):
            if abs(gcc - edge.count) > block.count >> PROBABILITY_BITS:
                kind = _kind_of(function, block, entries_differ)
                result.differences.append(
                    Difference(
                        function.name, block.place, kind, gcc, edge.count, most / len(copies)
                    )
                )


def _obstacle(gcc: list[Function], ours: list[Function]) -> Obstacle | None:
    if any(function.linkage == Linkage.EXTERNAL for function in gcc + ours):
        return Obstacle.LIBRARY
    outlines = Counter(function.outline() for function in gcc)
    if outlines != Counter(function.outline() for function in ours):
        return Obstacle.UNPAIRED
    return Obstacle.VARIES if len(outlines) > 1 else None


def _copies(units: list[Unit]) -> dict[tuple[int | None, str], list[Function]]:
    copies = defaultdict(list)
    for index, unit in enumerate(units):
        for function in unit:
            owner = index if function.linkage == Linkage.OWN else None
            copies[owner, function.name].append(function)
    return copies


def compare(gcc_units: list[Unit], our_units: list[Unit]) -> Comparison:
    """GCC spreads a shared function's counts over the units that hold it, and we give each unit all
    of them.  So GCC's are added up."""
    result = Comparison()
    gcc_copies, our_copies = _copies(gcc_units), _copies(our_units)
    for key in gcc_copies | our_copies:
        gcc, ours = gcc_copies.get(key, []), our_copies.get(key, [])
        if obstacle := _obstacle(gcc, ours):
            result.left_out[obstacle].add(max(map(_counts, gcc + ours), key=sum))
        else:
            _add_pair(result, [sum(each) for each in zip(*map(_counts, gcc), strict=True)], ours)
    return result
