"""One case in one run: the variants that it has built, and what is known of them."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .builds import Builder, figures_of
from .cache import digest, digest_path, key_of, remove
from .case import Case
from .corpus import Corpus, prepare
from .measurements import Fact, Measurements
from .settings import Settings
from .variants import Role, Variant

BASELINE = "O2"
CONTROL = "control"


class Trial:
    def __init__(self, settings: Settings, case: Case, variants: list[Variant]) -> None:
        self.settings = settings
        self.case = case
        self.variants = [
            variant
            for variant in variants
            if not (case.text("FRESH_ONLY") and variant.needs_old_version)
        ]
        self.builds: dict[str, Path] = {}
        self.wrong: set[str] = set()  # The variants that were caught printing something else.
        self.facts: list[Fact] = []  # Those that are quick to get again, and so are not stored.
        self._builder: Builder | None = None
        self._measurements = Measurements(settings.out / case.name / "measured")

    def prepare(self) -> None:
        if not self.settings.resume:
            remove(self._measurements.folder)
            remove(self._measurements.folder.with_name(".scratch"))
        self._builder = Builder(prepare(self.case, self.settings))

    @property
    def is_prepared(self) -> bool:
        return self._builder is not None

    @property
    def builder(self) -> Builder:
        assert self._builder
        return self._builder

    @property
    def corpus(self) -> Corpus:
        return self.builder.corpus

    def build(self, variant: Variant) -> None:
        folder = self.builder.build(variant)
        figures = figures_of(folder)
        if variant.training:
            figures["profile"] = self.builder.profile_size(variant.training)
        self.facts += [Fact(measure, variant.name, value) for measure, value in figures.items()]
        self.builds[variant.name] = folder

    def built(self, wanted: Callable[[Variant], bool]) -> list[Variant]:
        sound = self.builds.keys() - self.wrong
        return [variant for variant in self.variants if variant.name in sound and wanted(variant)]

    def app(self, name: str) -> Path:
        return self.builds[name] / "app"

    def _identity(self, name: str) -> str:
        runs = ("TIMING", "SHORT", "LONG", "LAUNCHER", "WITH_SYSTEM")
        recorded = self.built(lambda each: each.role == Role.COUNTING and not each.is_peer)
        return digest(
            key_of(self.builds[BASELINE if name == CONTROL else name]),
            self.corpus.digest_of("inputs"),
            *map(self.case.words, runs),
            any(each.name == name for each in recorded) and digest_path(self.settings.profgen_lite),
        )

    def take(
        self, name: str, variants: Iterable[str], part: str, measure: Callable[[], list[Fact]]
    ) -> None:
        identities = {variant: self._identity(variant) for variant in variants}
        self._measurements.take(name, identities, part, measure)

    def all_facts(self) -> list[Fact]:
        names = [*self.builds, CONTROL] if BASELINE in self.builds else [*self.builds]
        identities = {name: self._identity(name) for name in names if name not in self.wrong}
        return self.facts + self._measurements.facts(identities)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """Open to all, since a launcher may run the program as another user."""
        parent = self.corpus.work / ".scratch"
        parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=parent) as name:
            Path(name).chmod(0o777)
            yield Path(name)
