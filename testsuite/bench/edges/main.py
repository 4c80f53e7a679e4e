"""A run from start to end: train, compile, compare, report."""

import os
import sys
from pathlib import Path

from harness.builds import Builder
from harness.cache import digest_path, make_empty
from harness.case import load_case
from harness.commands import BenchError, needs, say
from harness.corpus import prepare
from harness.product import claim_output
from harness.settings import Settings, read_settings
from harness.variants import variant_called

from .compare import Comparison, compare
from .compiles import read_both
from .graphs import Unit, read_unit
from .report import write_report
from .training import train


def _compare_case(name: str, settings: Settings) -> tuple[str, Comparison]:
    corpus = prepare(load_case(name, settings), settings)
    builder, folder = Builder(corpus), make_empty(corpus.work / ".edges")
    gcc, ours = variant_called("gcc-fresh"), variant_called("fresh").with_flags("@contexts=early")
    gcc_profile = train(builder, gcc, folder / "first")
    repeats = digest_path(gcc_profile) == digest_path(train(builder, gcc, folder / "again"))
    our_profile = train(builder, ours, folder / "csspgo")
    corpus.say("comparing edges")
    units = read_both(corpus, (gcc, gcc_profile), (ours, our_profile), folder / "units")
    return corpus.case.name + ("" if repeats else " (its runs vary)"), compare(*units)


def _compare_cases() -> dict[str, Comparison]:
    os.environ["LC_ALL"] = "C"
    # Or a case's own make would obey the options and the variables of `make bench-edges`.
    for name in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES"):
        os.environ.pop(name, None)
    needs("setarch", "CASES")
    settings = read_settings()
    with claim_output(settings):
        return dict(_compare_case(name, settings) for name in settings.cases)


def _read_dumps(path: Path) -> list[Unit]:
    """Of one unit, or of each in a folder."""
    return [read_unit(each) for each in (sorted(path.iterdir()) if path.is_dir() else [path])]


def main() -> int:
    try:
        match sys.argv[1:]:
            case []:
                results = _compare_cases()
            case [gcc, ours]:
                results = {ours: compare(_read_dumps(Path(gcc)), _read_dumps(Path(ours)))}
            case _:
                raise BenchError("give no arguments, or GCC's dumps and csspgo's")
    except (BenchError, OSError) as error:
        say(f"bench: {error}")
        return 1
    print(write_report(results))
    return 0
