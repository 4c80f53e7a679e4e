"""Builds a case that has no build of its own, by compiling each of its sources."""

import shutil
from pathlib import Path

from .cache import files_under
from .commands import (
    BenchError,
    Usage,
    noted_peak,
    noting_peak,
    quote,
    read_log,
    run_logged,
    write_script,
)
from .corpus import Corpus
from .layouts import ltrans_objects
from .profile_use import check_profile_use
from .toolchain import SOURCE_SUFFIXES, Toolchain
from .variants import Variant

LTO_CACHE = Path("lto-cache")
LINK_PEAK = Path("link-peak")


def _list_sources(corpus: Corpus, version: str) -> list[str]:
    tree = corpus.parts[version]
    patterns = corpus.case.words("SOURCES")
    if patterns:
        found = [path for pattern in patterns for path in sorted(tree.glob(pattern))]
    else:
        found = [path for path in files_under(tree) if path.suffix in SOURCE_SUFFIXES]
    if not found:
        raise BenchError(f"the {version} version of {corpus.case.name} has no C or C++ sources")
    return [str(path.relative_to(tree)) for path in found]


def _object_of(source: str) -> str:
    return f"{source.replace('/', '_')}.o"


def set_up(
    corpus: Corpus, variant: Variant, profile: Path | None, folder: Path, *, link: bool = True
) -> Path:
    """Write ./compile, which turns src/ into ./app.

    Its paths are relative and the same for the old version and the new, so that to the peers both
    are built in one folder.
    """
    (folder / "src").symlink_to(corpus.parts[variant.version])
    if profile:
        shutil.copytree(profile, folder, dirs_exist_ok=True)
    toolchain = Toolchain(corpus.settings, variant)
    sources = _list_sources(corpus, variant.version)
    flags = [*toolchain.flags(Path()), *corpus.case.words("FLAGS")]
    flags += corpus.case.compiler_flags(variant)
    commands = [
        [toolchain.driver_for(name), *flags, "-Isrc", "-c", f"src/{name}", "-o", _object_of(name)]
        for name in sources
    ]
    if link:
        inputs = [*map(_object_of, sources), *corpus.case.words("LIBS"), *toolchain.libraries()]
        flags += toolchain.link_flags(LTO_CACHE)
        linking = [toolchain.driver_for(*sources), *flags, *inputs, "-o", "app"]
        commands.append(list(map(str, noting_peak(LINK_PEAK, linking))))
    lines = (f'{quote(command)} "$@"' for command in commands)
    write_script(folder / "compile", "set -e", 'cd "$(dirname "$0")"', *lines)
    return folder / "compile"


def _write_relink(corpus: Corpus, variant: Variant, folder: Path) -> None:
    sources = _list_sources(corpus, variant.version)
    toolchain = Toolchain(corpus.settings, variant)
    words = [path.name for path in ltrans_objects(folder / "app")] or [*map(_object_of, sources)]
    words += [*corpus.case.words("LIBS"), *toolchain.libraries()]
    if toolchain.is_clang:
        words += [*toolchain.flags(Path()), *toolchain.link_flags(LTO_CACHE)]
    linker = quote([toolchain.driver_for(*sources)])
    write_script(folder / "relink", 'cd "$(dirname "$0")" &&', f'{linker} "$@" {quote(words)}')


def build(
    corpus: Corpus, variant: Variant, profile: Path | None, folder: Path
) -> tuple[Usage, dict[str, float]]:
    usage = run_logged(folder, [set_up(corpus, variant, profile, folder)])
    if profile:
        check_profile_use(variant, profile, folder, read_log(folder))
    _write_relink(corpus, variant, folder)
    return usage, {"link-memory": noted_peak(folder / LINK_PEAK)}
