"""Keeps measurements on disk as they are taken, so that a run can resume.

Times compare only within a race, so each set of programs that was measured together has a series of
its own, in the folder NAME/DIGEST.  A series is taken in parts, such as rounds.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass
from pathlib import Path

from .cache import digest, locked

PROGRAMS = ".programs"

Identities = Mapping[str, str]  # For each variant, a digest of what it runs.


@dataclass(frozen=True)
class Fact:
    measure: str
    variant: str
    value: float
    layout: int = 0
    remark: str = ""


def _write_whole(path: Path, content: object) -> None:
    draft = path.with_name(f".{path.name}.draft")
    draft.write_text(json.dumps(content))
    draft.replace(path)


def _parts(series: Path) -> list[Path]:
    """In the order of the numbers in their names, which keeps a layout's rounds together."""
    return sorted(series.glob("[!.]*"), key=lambda part: [*map(int, re.findall(r"\d+", part.name))])


def _still_valid(series: Path, identities: Identities) -> set[str]:
    measured: dict[str, str] = json.loads((series / PROGRAMS).read_text())
    return {name for name, identity in measured.items() if identities.get(name) == identity}


@dataclass(frozen=True)
class Measurements:
    folder: Path

    def take(
        self, name: str, identities: Identities, part: str, measure: Callable[[], list[Fact]]
    ) -> None:
        """Unless that part has been taken of these very programs."""
        series = self.folder / name / digest(*sorted(identities.items()))
        with locked(series):
            series.mkdir(exist_ok=True)
            _write_whole(series / PROGRAMS, identities)
        with locked(series / part):
            if not (series / part).exists():
                _write_whole(series / part, [astuple(fact) for fact in measure()])

    def facts(self, identities: Identities) -> list[Fact]:
        """Under each name, those of the series that has most of these programs; then the latest."""
        facts: list[Fact] = []
        for name in sorted(self.folder.glob("*")):
            begun = [series for series in name.glob("[!.]*") if _parts(series)]
            if not begun:
                continue
            best = max(begun, key=lambda s: (len(_still_valid(s, identities)), s.stat().st_mtime))
            valid = _still_valid(best, identities)
            stored = (Fact(*row) for part in _parts(best) for row in json.loads(part.read_text()))
            facts += [fact for fact in stored if fact.variant in valid]
        return facts
