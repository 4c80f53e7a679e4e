"""Runs both instrumented builds so that they do the same work."""

import os
from pathlib import Path

from harness.builds import Builder
from harness.collectors import TrainingRun, collect
from harness.commands import Command
from harness.variants import Variant

# Some programs branch on memory that they never set, such as RE2 in its sparse sets.
FILLED_HEAP = ("MALLOC_PERTURB_=85", "GLIBC_TUNABLES=glibc.malloc.tcache_count=0")


class SteadyRun(TrainingRun):
    @property
    def command(self) -> Command:
        preload = f"LD_PRELOAD={self.corpus.settings.build / 'edges-steady.so'}"
        return ["setarch", "--addr-no-randomize", "env", preload, *FILLED_HEAP, *super().command]

    def profgen_lite(self, action: str, *arguments: str | Path) -> None:
        options = [] if os.environ.get("FOLDED") else ["--keep-cold-contexts"]
        super().profgen_lite(action, *options, *arguments)


def train(builder: Builder, variant: Variant, folder: Path) -> Path:
    """The folder that holds the variant's profile."""
    assert variant.training
    folder.mkdir()
    app = builder.build(variant.training.trainer) / "app"
    run = SteadyRun(builder.corpus, variant.training, app, None, folder)
    collect(run)
    return run.profile
