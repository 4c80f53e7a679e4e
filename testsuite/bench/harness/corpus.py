"""Turns a case into the folders old/, new/ and inputs/."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .cache import digest, digest_path, finished, link, once, remove
from .case import Case
from .commands import run_logged, say
from .settings import BENCH, Settings

PARTS = ("old", "new", "inputs")


@dataclass(frozen=True, eq=False)
class Corpus:
    """A case that is ready to be built and run."""

    settings: Settings
    case: Case
    parts: dict[str, Path]

    @property
    def work(self) -> Path:
        return self.settings.out / self.case.name

    @property
    def shared(self) -> Path:
        return self.settings.cache / self.case.name

    @property
    def inputs(self) -> Path:
        return self.parts["inputs"]

    def digest_of(self, part: str) -> str:
        return self.parts[part].with_suffix(".digest").read_text()

    def say(self, message: str) -> None:
        say(f"{self.case.name}: {message}")


def _finish(folder: Path, parts: tuple[str, ...]) -> None:
    for path in folder.iterdir():
        if path.is_dir() and path.name not in parts:
            remove(path)
    for part in parts:
        (folder / f"{part}.digest").write_text(digest_path(folder / part))


def _prepare_sources(case: Case, folder: Path) -> None:
    say(f"{case.name}: preparing the sources")
    for part in PARTS:
        (folder / part).mkdir()
    run_logged(folder, case.shell("prepare"))
    _finish(folder, PARTS)


def _prepare_inputs(case: Case, sources: Path, folder: Path) -> None:
    say(f"{case.name}: preparing the inputs")
    run_logged(folder, ["cp", "-a", sources / "inputs", "."])
    for version in ("old", "new"):
        (folder / version).symlink_to(sources / version)
    run_logged(folder, case.shell("prepare_inputs"))
    _finish(folder, ("inputs",))


def _key(case: Case, function: str, files: list[Path]) -> str:
    return digest(case.recipe(function), *(f"{path.name} {digest_path(path)}" for path in files))


def _sources_key(case: Case) -> str:
    for_inputs = set(case.files_named_by("prepare_inputs")) - set(case.files_named_by("prepare"))
    files = [path for path in case.files() if path not in for_inputs]
    files += [BENCH / "cases/workload.h", Path(case.text("OLD")), Path(case.text("NEW"))]
    # A case may borrow another's `prepare`.
    if "load_case" in case.functions["prepare"]:
        files += [BENCH / "cases", case.folder]
    return _key(case, "prepare", files)


def prepare(case: Case, settings: Settings) -> Corpus:
    def keep(name: str, key: str, fill: Callable[[Path], None]) -> Path:
        folder = settings.cache / case.name / f"{name}-{key}"
        return finished(folder, key) if settings.built_only else once(folder, key, fill)

    key = _sources_key(case)
    sources = keep("case", key, lambda folder: _prepare_sources(case, folder))
    corpus = Corpus(settings, case, {part: sources / part for part in PARTS})
    if "prepare_inputs" in case.functions:
        key = digest(key, _key(case, "prepare_inputs", case.files()))
        made = keep("inputs", key, lambda folder: _prepare_inputs(case, sources, folder))
        corpus.parts["inputs"] = made / "inputs"
    link(corpus.work / "case", sources)
    link(corpus.work / "inputs", corpus.inputs)
    return corpus
