"""The cost of `profgen-lite record`, writing included, against that of -fprofile-generate."""

from functools import partial

from .cache import files_under
from .commands import Command, needs, noted_peak, noting_peak, output_of
from .measurements import Fact
from .races import counts_go_to, race
from .trial import Trial

PEER, OURS = TRAINERS = ("gcc-instrumented", "instrumented")
WARNINGS = ("profgen-lite: warning: ", "csspgo: warning: ")


def _race(trial: Trial, length: str, arguments: list[str]) -> list[Fact]:
    trial.corpus.say(f"measuring training, {length} run")
    with trial.scratch() as scratch:
        log = scratch / "record.log"
        record: Command = [trial.settings.profgen_lite, "record", "-o", scratch / "app.prof", "--"]
        logged: Command = ["sh", "-c", '"$@" 2>"$0" || { cat "$0" >&2; exit 1; }', log, *record]
        commands = {name: trial.case.command(trial.app(name), []) for name in TRAINERS}
        commands[OURS] = [*logged, *commands[OURS]]
        entrants = {name: noting_peak(scratch / name, commands[name]) for name in TRAINERS}
        times = race(trial, entrants, arguments, "--with-system")
        lines = log.read_text(errors="replace").splitlines()
        warnings = [line for line in lines if line.startswith(WARNINGS)]
        return [
            *(Fact(f"training-{length}", *time) for time in times),
            *(Fact(f"peak-{length}", name, noted_peak(scratch / name)) for name in TRAINERS),
            Fact(f"warnings-{length}", OURS, len(warnings), remark="\n".join(warnings)),
        ]


def _footprint(trial: Trial, name: str, arguments: list[str]) -> list[Fact]:
    """Without `record`, which removes each raw file as its process ends."""
    with trial.scratch() as scratch:
        command = noting_peak(scratch / name, trial.case.command(trial.app(name), arguments))
        output_of(command, cwd=trial.corpus.inputs, env=counts_go_to(scratch))
        sizes = [512 * path.stat().st_blocks for path in files_under(scratch / "raw")]
        # Each of our processes has one file; each of GCC's writes to all of them.
        raw = sum(sizes) if name == PEER else max(sizes, default=0)
        facts = [Fact("memory", name, noted_peak(scratch / name)), Fact("raw", name, raw)]
        return facts if name == PEER else [*facts, Fact("processes", name, len(sizes))]


def measure_training(trial: Trial) -> None:
    if len(trial.built(lambda variant: variant.name in TRAINERS)) < len(TRAINERS):
        return
    needs("time", "MEASURES")
    long = trial.case.words("LONG") or trial.case.words("TIMING")
    for number in range(trial.settings.training_rounds):
        for length, arguments in (("short", trial.case.short_arguments), ("long", long)):
            run = partial(_race, trial, length, arguments)
            trial.take(f"training-{length}", TRAINERS, str(number), run)
    for name in TRAINERS:
        trial.take(f"footprint-{name}", [name], "0", partial(_footprint, trial, name, long))
