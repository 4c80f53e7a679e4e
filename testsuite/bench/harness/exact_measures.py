"""The measures that need no quiet machine."""

import json
import re
from pathlib import Path

from . import direct_build
from .cache import digest, digest_path, once
from .commands import BenchError, needs, output_of, run_logged
from .measurements import Fact
from .plugin_share import plugin_share, time_report
from .races import counts_go_to
from .trial import BASELINE, Trial
from .variants import Collector, Role, Training, Variant, variant_called


def _output(trial: Trial, variant: Variant) -> bytes:
    command = trial.case.command(trial.app(variant.name), trial.case.short_arguments)
    with trial.scratch() as scratch:
        return output_of(command, cwd=trial.corpus.inputs, env=counts_go_to(scratch))


def check_output(trial: Trial, variant: Variant) -> None:
    """Every race checks this too, but here a wrong variant costs the others nothing."""
    if variant.name not in trial.builds or variant.name == BASELINE:
        return
    baseline = trial.built(lambda each: each.name == BASELINE)

    def check() -> list[Fact]:
        trial.wrong.add(variant.name)
        output = _output(trial, variant)
        if baseline and output != _output(trial, baseline[0]):
            raise BenchError(f"{variant.name} and {BASELINE} print different results")
        trial.wrong.remove(variant.name)
        return [Fact("same-output", variant.name, 1)] if baseline else []

    trial.take(f"output-{variant.name}", [each.name for each in (variant, *baseline)], "0", check)


def measure_plugin(trial: Trial) -> None:
    """Apart from the race of compiles, since -ftime-report slows the compiler by a third."""
    if trial.case.has_own_build:
        return  # It was sampled while the build's tree was there.
    for variant in trial.built(lambda each: each.name == trial.case.main_variant):
        with trial.scratch() as scratch:
            profile = trial.builder.profile_for(variant)
            script = direct_build.set_up(trial.corpus, variant, profile, scratch)
            figures = plugin_share(time_report([script], scratch))
        trial.facts += [Fact(measure, variant.name, value) for measure, value in figures.items()]


def _callgrind(trial: Trial, variant: Variant) -> Path:
    app, arguments = trial.app(variant.name), trial.case.short_arguments

    def run(folder: Path) -> None:
        options = ["--quiet", "--tool=callgrind", f"--callgrind-out-file={folder}/callgrind.out"]
        output = output_of(["valgrind", *options, app, *arguments], cwd=trial.corpus.inputs)
        (folder / "output").write_bytes(output)

    key = digest("callgrind", digest_path(app), arguments, trial.corpus.digest_of("inputs"))
    return trial.builder.keep(f"callgrind-of-{variant.name}", variant, key, run)


def measure_instructions(trial: Trial, variant: Variant) -> None:
    timed = trial.built(lambda each: each.is_timed)
    if variant not in timed or timed[0].name != BASELINE or trial.case.text("LAUNCHER"):
        return
    needs("valgrind", "MEASURES")
    expected, folder = _callgrind(trial, timed[0]), _callgrind(trial, variant)
    if (folder / "output").read_bytes() != (expected / "output").read_bytes():
        raise BenchError(f"{variant.name} and {BASELINE} print different results")
    counts = re.findall(rb"^summary: (\d+)", (folder / "callgrind.out").read_bytes(), re.MULTILINE)
    trial.facts += [Fact("instructions", variant.name, int(count)) for count in counts]


def _machine_code(program: Path, copy: Path) -> bytes:
    output_of(["objcopy", "-O", "binary", "--only-section=.text", program, copy])
    return copy.read_bytes()


def measure_probes(trial: Trial) -> None:
    """1 if the probes left the machine code as it was."""
    if {BASELINE, "probes"} <= trial.builds.keys():
        with trial.scratch() as scratch:
            codes = {
                _machine_code(trial.app(name), scratch / name) for name in (BASELINE, "probes")
            }
        trial.facts.append(Fact("same-text", "probes", int(len(codes) == 1)))


def _is_stale_counts(training: Training | None) -> bool:
    return (
        training is not None
        and training.collector == Collector.COUNTERS
        and training.trainer.role == Role.TRAINER
        and training.trainer.version == "old"
    )


def measure_overlap(trial: Trial, variant: Variant) -> None:
    if not _is_stale_counts(variant.training) or trial.case.has_own_build:
        return
    builder, tool = trial.builder, trial.settings.profgen_lite
    stale, fresh = builder.profile_for(variant), builder.profile_for(variant_called("fresh"))
    # With -flto the compiler stops once it has matched the profile and written its summaries.
    rebasing = variant.with_flags("-flto", "@rebase=fragments")

    def rebase(folder: Path) -> None:
        trial.corpus.say(f"rebasing with {variant.name}")
        run_logged(folder, [direct_build.set_up(trial.corpus, rebasing, stale, folder, link=False)])
        run_logged(folder, [tool, "merge", "-o", "rebased.prof", "fragments"])

    key = digest(builder.build_key(rebasing, stale), digest_path(tool))
    rebased = once(trial.corpus.work / f"rebased-{variant.name}", key, rebase)
    report = output_of([tool, "overlap", "--json", rebased / "rebased.prof", f"{fresh}/app.prof"])
    (rebased / "overlap.json").write_bytes(report)
    percentages = json.loads(report)
    for measure in ("overlap", "cold", "unknown"):
        trial.facts.append(Fact(measure, variant.name, percentages[measure] / 100))
