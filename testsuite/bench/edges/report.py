"""Comparisons in Markdown."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from .compare import Comparison, Difference

WORST_FUNCTIONS = 8
NEARLY = 0.01


def _percent(part: float, whole: float) -> str:
    return f"{100 * part / whole:.3f}%" if part else "0"


def _weight(differences: Iterable[Difference]) -> float:
    return sum(each.weight for each in differences)


def _of_all(result: Comparison, weight: float) -> str:
    left_out = sum(tally.weight for tally in result.left_out.values())
    return _percent(weight, result.compared.weight + left_out)


def _row(name: str, result: Comparison) -> str:
    differences = result.differences
    weights = (
        _weight(differences),
        _weight(each for each in differences if each.error > NEARLY),
        sum(each.weight * each.error for each in differences),
    )
    shares = " | ".join(_percent(weight, result.compared.weight) for weight in weights)
    left_out = _of_all(result, sum(tally.weight for tally in result.left_out.values()))
    return f"| {name} | {result.compared.edges} | {shares} | {left_out} |"


def _grouped(
    result: Comparison, key: Callable[[Difference], str]
) -> list[tuple[str, list[Difference]]]:
    groups = defaultdict(list)
    for difference in result.differences:
        groups[key(difference)].append(difference)
    return sorted(groups.items(), key=lambda group: -_weight(group[1]))


def _details(result: Comparison) -> Iterator[str]:
    whole = result.compared.weight
    for kind, group in _grouped(result, lambda each: each.kind):
        yield f"- {_percent(_weight(group), whole)} differs {kind}: {len(group)} edges"
    for name, group in _grouped(result, lambda each: each.function)[:WORST_FUNCTIONS]:
        worst = max(group, key=lambda each: abs(each.gcc - each.ours))
        yield (
            f"- {_percent(_weight(group), whole)} is in `{name}`; at {worst.place} "
            f"GCC has {worst.gcc} and csspgo {worst.ours}"
        )
    for obstacle, tally in result.left_out.items():
        if tally.weight:
            yield (
                f"- {_of_all(result, tally.weight)} is left out because {obstacle}: "
                f"{tally.functions} functions, {tally.edges} edges"
            )


def write_report(results: dict[str, Comparison]) -> str:
    lines = [
        "| Case | Edges compared | Differ | By over 1% | Sum of the differences | Left out |",
        "|---|--:|--:|--:|--:|--:|",
        *(_row(name, result) for name, result in results.items()),
    ]
    for name, result in results.items():
        if details := list(_details(result)):
            lines += ["", f"## {name}", "", *details]
    return "\n".join(lines)
