"""Builds a variant, and first the profile and the trainer that it needs.

A key holds all that decides the result and none of the harness's code, so that hours of builds
outlive a change to it.  Raise RECIPE when such a change would build something else.
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import bolt, direct_build, own_build
from .cache import digest, digest_path, files_under, finished, key_of, link, locked, once
from .collectors import SAMPLERS, TOOLS, TrainingRun, collect
from .commands import BenchError, needs, output_of
from .corpus import Corpus
from .toolchain import Toolchain, text_size, version_of
from .variants import Collector, Compiler, Training, Variant

RECIPE = 1
FIGURES = "figures.json"


class Builder:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._failed: dict[str, str] = {}

    def keep(self, name: str, maker: Variant, key: str, fill: Callable[[Path], object]) -> Path:
        def fill_unless_failed(folder: Path) -> None:
            try:
                fill(folder)
            except BenchError:
                self._failed[key] = name
                raise

        if key in self._failed:
            raise BenchError(f"{self._failed[key]} has failed")
        folder = self._folder_for(name, maker, key)
        if maker.is_peer:
            link(self.corpus.work / name, folder)
        return once(folder, key, fill_unless_failed)

    def _folder_for(self, name: str, maker: Variant, key: str) -> Path:
        """The peers' work is shared; ours stays with the build that it measures."""
        return self.corpus.shared / key if maker.is_peer else self.corpus.work / name

    def _make(self, name: str, maker: Variant, key: str, fill: Callable[[Path], object]) -> Path:
        if self.corpus.settings.built_only:
            return finished(self._folder_for(name, maker, key), key)
        return self.keep(name, maker, key, fill)

    def build_key(self, variant: Variant, profile: Path | None) -> str:
        corpus = self.corpus
        toolchain = Toolchain(corpus.settings, variant)
        return digest(
            RECIPE,
            version_of(toolchain.cc),
            variant.flags,
            corpus.case.build_digest(),
            corpus.digest_of(variant.version),
            corpus.case.has_own_build and own_build.site_of(corpus, variant),
            profile and digest_path(profile),
            *map(digest_path, toolchain.product_files()),
            *corpus.case.compiler_flags(variant),
        )

    def _compile(self, variant: Variant, profile: Path | None, folder: Path) -> None:
        self.corpus.say(f"building {variant.name}")
        figures: dict[str, float] = {}
        if variant.compiler == Compiler.BOLT and profile:
            usage = bolt.build(self.corpus.settings, profile, folder)
        elif self.corpus.case.has_own_build:
            usage, figures = own_build.build(self.corpus, variant, profile, folder)
        else:
            usage, figures = direct_build.build(self.corpus, variant, profile, folder)
        figures |= {
            "text": text_size(folder / "app"),
            "build": usage.seconds,
            "build-memory": usage.peak_bytes,
        }
        (folder / FIGURES).write_text(json.dumps(figures))

    def build(self, variant: Variant) -> Path:
        """The folder that holds its program, app."""
        profile = self.profile_for(variant)
        key = self.build_key(variant, profile)
        return self._make(variant.name, variant, key, partial(self._compile, variant, profile))

    def profile_for(self, variant: Variant) -> Path | None:
        return self.train(variant.training) if variant.training else None

    def train(self, training: Training) -> Path:
        """The folder that holds the profile."""
        corpus, trainer = self.corpus, training.trainer
        kept = corpus.work / training.name
        can_be_stale = not trainer.is_peer and training.collector != Collector.BOLT
        if corpus.settings.keep_profiles and can_be_stale and key_of(kept):
            return kept / "profile"
        build = self.build(trainer)
        earlier = self.profile_for(trainer)
        key = digest(
            key_of(build),
            training.collector,
            corpus.case.command(Path("app"), corpus.case.words("TRAINING")),
            corpus.digest_of("inputs"),
            training.collector in SAMPLERS and corpus.settings.sampled_runs,
            *(digest_path(corpus.settings.product / name) for name in TOOLS[training.collector]),
        )

        def fill(folder: Path) -> None:
            collect(TrainingRun(corpus, training, build / "app", earlier, folder))

        return self._make(training.name, trainer, key, fill) / "profile"

    def profile_size(self, training: Training) -> int:
        """What one would commit: our profile as it is, or a peer's compressed."""
        profile = self.train(training)
        if training.collector not in (Collector.GCOV, Collector.LLVM):
            name = "app.fdata" if training.collector == Collector.BOLT else "app.prof"
            return (profile / name).stat().st_size
        note = profile.with_name("compressed-size")
        with locked(note):
            if not note.exists():
                needs("zstd")
                counts = b"".join(path.read_bytes() for path in files_under(profile))
                note.write_text(str(len(output_of(["zstd", "-19", "-q"], stdin=counts))))
            return int(note.read_text())


def figures_of(build: Path) -> dict[str, float]:
    figures: dict[str, float] = json.loads((build / FIGURES).read_text())
    return figures
