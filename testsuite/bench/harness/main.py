"""A run from start to end: prepare, build, measure, report."""

import os
from collections.abc import Callable, Iterable
from functools import partial

from . import exact_measures, races
from .case import load_case
from .commands import BenchError, say
from .jobs import Job, Jobs
from .product import claim_output
from .report import write_report
from .settings import Settings, read_settings
from .training_cost import TRAINERS, measure_training
from .trial import Trial
from .variants import Variant, choose_variants


class Run:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.variants = _variants_for(settings)
        self.trials = [
            Trial(settings, load_case(name, settings), self.variants) for name in settings.cases
        ]
        self.jobs = Jobs(settings.jobs)
        names = [trial.case.name for trial in self.trials]
        for name in names:
            if names.count(name) > 1:
                raise BenchError(f"two cases are called '{name}'")

    def _ready(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.is_prepared]

    def _for_variants(self, title: str, work: Callable[[Trial, Variant], None]) -> list[Job]:
        """Neighbours are of different cases, since the builds of one case wait for each other."""
        return [
            Job(f"{trial.case.name}: {title} {variant.name}", partial(work, trial, variant))
            for variant in self.variants
            for trial in self._ready()
            if variant in trial.variants
        ]

    def _each_variant(self, measure: str, work: Callable[[Trial, Variant], None]) -> list[Job]:
        wanted = measure in self.settings.measures
        return self._for_variants(f"measure {measure}", work) if wanted else []

    def _each_case(self, measure: str, work: Callable[[Trial], None]) -> list[Job]:
        return [
            Job(f"{trial.case.name}: measure {measure}", partial(work, trial))
            for trial in self._ready()
            if measure in self.settings.measures
        ]

    def _each_layout(self, measure: str, work: Callable[[int, Trial], None]) -> Iterable[Job]:
        for layout in range(self.settings.layouts):
            yield from self._each_case(measure, partial(work, layout))

    def measure(self) -> None:
        self.jobs.run(Job(f"{trial.case.name}: prepare", trial.prepare) for trial in self.trials)
        if self.settings.needs_programs:
            self.jobs.run(self._for_variants("build variant", Trial.build))
        self.jobs.run(
            self._each_variant("output", exact_measures.check_output)
            + self._each_case("plugin", exact_measures.measure_plugin)
            + self._each_variant("overlap", exact_measures.measure_overlap)
            + self._each_variant("instructions", exact_measures.measure_instructions)
            + self._each_case("probes", exact_measures.measure_probes)
        )
        # The races come last and on their own, with nothing else for a core to do.
        self.jobs.run(
            [
                *self._each_case("compile", races.measure_compile),
                *self._each_layout("time", races.measure_time),
                *self._each_case("counting", races.measure_counting),
                *self._each_case("training", measure_training),
                *self._each_layout("solo", races.measure_solo),
            ]
        )


def _variants_for(settings: Settings) -> list[Variant]:
    entries = settings.variants
    if entries and "training" in settings.measures:
        entries = [*entries, *TRAINERS]
    chosen = choose_variants(entries)
    return chosen[1:] if settings.without_o2 else chosen


def _run() -> None:
    run = Run(read_settings())
    with claim_output(run.settings):
        run.measure()
        print(write_report(run.settings, run.trials), end="")
    if run.jobs.failures:
        failures = "\n".join(run.jobs.failures)
        raise BenchError(f"these failed, and are missing from the report:\n{failures}")


def main() -> int:
    os.environ["LC_ALL"] = "C"
    # Or a case's own make would obey the options and the variables of `make bench`.
    for name in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES"):
        os.environ.pop(name, None)
    try:
        _run()
    except (BenchError, OSError) as error:
        say(f"bench: {error}")
        return 1
    except KeyboardInterrupt:
        say("bench: interrupted")
        return 130
    return 0
