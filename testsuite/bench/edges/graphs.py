"""The control-flow graphs that dump.cc writes, in a form that pairs edge by edge."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

ENTRY = 0


class Linkage(StrEnum):
    OWN = "own"
    COMDAT = "comdat"
    EXTERNAL = "external"


@dataclass
class Edge:
    target: int
    is_abnormal: bool
    count: int


@dataclass
class Block:
    size: int
    kind: str  # Of its last statement, as are the next two.
    was_inlined: bool
    place: str
    edges: list[Edge] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(edge.count for edge in self.edges)


# Each block's size, its kind and its successors.
Outline = tuple[tuple[int, str, tuple[int, ...]], ...]


@dataclass
class Function:
    name: str
    linkage: Linkage
    blocks: list[Block]  # In the order of a search from the entry, whatever GCC's numbers were.

    def outline(self) -> Outline:
        return tuple((b.size, b.kind, tuple(e.target for e in b.edges)) for b in self.blocks)

    def edges(self) -> list[tuple[Block, Edge]]:
        """GCC counts no abnormal edge, but it does count the ways on from their targets."""
        return [(b, e) for b in self.blocks for e in b.edges if not e.is_abnormal]


Unit = list[Function]


def skip_forwarders(blocks: dict[int, Block], index: int) -> int:
    """GCC's profile pass splits edges, and its clean-up need not remove the same empty blocks."""
    seen = set()
    while blocks[index].size == 0 and len(blocks[index].edges) == 1 and index not in seen:
        seen.add(index)
        index = blocks[index].edges[0].target
    return index


def renumber(blocks: dict[int, Block]) -> list[Block]:
    order, numbers = [ENTRY], {ENTRY: 0}
    for index in order:
        for edge in blocks[index].edges:
            edge.target = skip_forwarders(blocks, edge.target)
            if edge.target not in numbers:
                numbers[edge.target] = len(order)
                order.append(edge.target)
    for index in order:
        for edge in blocks[index].edges:
            edge.target = numbers[edge.target]
    return [blocks[index] for index in order]


def read_unit(path: Path) -> Unit:
    found: list[tuple[str, str, dict[int, Block]]] = []
    edges: list[Edge] = []
    for line in path.read_text(errors="surrogateescape").splitlines():
        match line.split(" ", 5):
            case ["edge", target, abnormal, count]:
                edges.append(Edge(int(target), abnormal == "1", int(count)))
            case ["block", index, size, kind, inlined, place]:
                edges = []
                found[-1][2][int(index)] = Block(int(size), kind, inlined == "1", place, edges)
            case ["function", linkage, *name]:
                found.append((" ".join(name), linkage, {}))
            case _:
                raise ValueError(f"{path}: cannot read '{line}'")
    return [Function(name, Linkage(linkage), renumber(blocks)) for name, linkage, blocks in found]
