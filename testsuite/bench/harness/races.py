"""Times programs against each other with bench-race."""

import shutil
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from . import direct_build
from .cache import make_empty, make_writable_by_all
from .commands import Command, Environment, output_of, quote, write_script
from .jobs import slot
from .layouts import link_layout
from .measurements import Fact
from .trial import BASELINE, CONTROL, Trial
from .variants import Role, Variant

Entrants = Mapping[str, Command]


def counts_go_to(folder: Path) -> Environment:
    """Keeps an instrumented program from writing among the inputs or into its build."""
    raw = make_writable_by_all(folder / "raw")
    return {"GCOV_PREFIX": raw, "CSSPGO_RAW_DIR": raw, "LLVM_PROFILE_FILE": raw / "%m.profraw"}


def race(
    trial: Trial, entrants: Entrants, arguments: list[str], *options: str
) -> list[tuple[str, float]]:
    """Each one's seconds, round by round.  Fails unless all of them print the same."""
    command: list[str | Path] = [trial.settings.build / "bench-race", *options]
    if trial.settings.jobs > 1:
        command.append(f"--core={slot()}")
    if trial.case.text("WITH_SYSTEM"):
        command.append("--with-system")
    with trial.scratch() as scratch:
        for name, words in entrants.items():
            if len(words) > 1:
                write_script(scratch / f"run-{name}", f'exec {quote(words)} "$@"')
            command.append(f"{name}={scratch / f'run-{name}' if len(words) > 1 else words[0]}")
        inputs = trial.corpus.inputs
        times = output_of([*command, "--", *arguments], cwd=inputs, env=counts_go_to(scratch))
    return [(name, float(time)) for name, time in map(str.split, times.decode().splitlines())]


def _time(
    trial: Trial, measure: str, layout: int, programs: Mapping[str, Path], *options: str
) -> list[Fact]:
    entrants = {name: trial.case.command(program, []) for name, program in programs.items()}
    times = race(trial, entrants, trial.case.words("TIMING"), *options)
    return [Fact(measure, name, seconds, layout) for name, seconds in times]


def _link(trial: Trial, names: Iterable[str], layout: int, folder: Path) -> dict[str, Path]:
    """Those that are not yet in the folder."""
    for name in names:
        if not (folder / name).exists():
            build = trial.builds[BASELINE if name == CONTROL else name]
            link_layout(trial.settings.gcc, build, layout, folder / name)
    return {name: folder / name for name in names}


def _headline(trial: Trial) -> list[Variant]:
    """The variants whose targets matter most, and the user's own."""
    return trial.built(lambda each: each.name in ("gcc-fresh", "fresh", "stale") or each.is_users)


def measure_time(layout: int, trial: Trial) -> None:
    names = [CONTROL, *(variant.name for variant in trial.built(lambda each: each.is_timed))]
    if BASELINE not in names:
        return
    names.sort(key=lambda name: name != BASELINE)

    def run_round(scratch: Path, number: int) -> list[Fact]:
        trial.corpus.say(f"measuring time, layout {layout}, round {number + 1}")
        # One copy of a binary can be 5% slower than another in all its runs.
        copies = make_empty(scratch / f".round-{number}")
        for program in _link(trial, names, layout, scratch).values():
            shutil.copy(program, copies)
        return _time(trial, "time", layout, {name: copies / name for name in names})

    with trial.scratch() as scratch:
        for number in range(trial.settings.rounds):
            trial.take("time", names, f"{layout}-{number}", partial(run_round, scratch, number))


def measure_solo(layout: int, trial: Trial) -> None:
    """Sharing a core costs some cache, so the headline figures are confirmed by runs alone."""
    names = [BASELINE, *(variant.name for variant in _headline(trial))]

    def run_round(scratch: Path) -> list[Fact]:
        trial.corpus.say(f"measuring solo, layout {layout}")
        return _time(trial, "solo", layout, _link(trial, names, layout, scratch), "--solo")

    if BASELINE in trial.builds:
        with trial.scratch() as scratch:
            for number in range(trial.settings.solo_rounds):
                trial.take("solo", names, f"{layout}-{number}", partial(run_round, scratch))


def measure_counting(trial: Trial) -> None:
    counting = [variant.name for variant in trial.built(lambda each: each.role == Role.COUNTING)]
    if not counting or BASELINE not in trial.builds:
        return
    programs = {name: trial.app(name) for name in (BASELINE, *counting)}
    trial.corpus.say("measuring counting")
    run_round = partial(_time, trial, "counting", 0, programs, "--with-system")
    for number in range(trial.settings.rounds):
        trial.take("counting", programs, str(number), run_round)


def measure_compile(trial: Trial) -> None:
    """The builds' own times come from different moments, so ratios get a race of their own."""
    variants = _headline(trial)

    def run() -> list[Fact]:
        trial.corpus.say("measuring compile")
        entrants = {}
        with trial.scratch() as scratch:
            for variant in variants:
                profile, folder = trial.builder.profile_for(variant), scratch / variant.name
                script = direct_build.set_up(trial.corpus, variant, profile, make_empty(folder))
                entrants[variant.name] = [script]
            return [Fact("compile", *time) for time in race(trial, entrants, [], "--with-system")]

    if variants and not trial.case.has_own_build:
        trial.take("compile", [variant.name for variant in variants], "0", run)
