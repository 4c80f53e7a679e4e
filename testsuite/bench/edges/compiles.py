"""Compiles each unit of a case with either profile, as far as the counts."""

import shlex
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from harness import direct_build, own_build
from harness.cache import locked, remove
from harness.commands import BenchError, run_logged
from harness.compile_log import Invocation, read_invocations
from harness.corpus import Corpus
from harness.toolchain import Toolchain
from harness.variants import Variant

from .graphs import Unit, read_unit

# Only a build that runs to its end shows all its commands, so it is made as cheap as can be.
CHEAPLY = ("-O0", "-fno-branch-probabilities")


@contextmanager
def _compiles(
    corpus: Corpus, gcc: Variant, profile: Path, folder: Path
) -> Iterator[list[Invocation]]:
    """The commands with which GCC would use its profile, while all that they read is in place."""
    if not corpus.case.has_own_build:
        script = direct_build.set_up(corpus, gcc, profile, folder, link=False)
        commands = (shlex.split(line) for line in script.read_text().splitlines())
        yield [Invocation(folder, words[0], words[1:-1]) for words in commands if "-c" in words]
        return
    site = own_build.site_of(corpus, gcc)
    own_build.set_up(corpus, Toolchain(corpus.settings, gcc), profile, folder)
    with locked(site) as lock:
        run_logged(folder, ["./compile", *CHEAPLY], env={"SITE_IS_LOCKED": "1"}, locks=[lock])
        yield [
            replace(each, arguments=[word for word in each.arguments if word not in CHEAPLY])
            for each in read_invocations(site / "commands")
            if "-c" in each.arguments and len(each.sources) == 1 and each.sources[0].exists()
        ]
        remove(site)


def _graphs(corpus: Corpus, unit: Invocation, output: Path) -> Unit:
    """Neither side may promote a call, as each would choose its own."""
    plugin = [f"-fplugin={corpus.settings.build}/edges.so", f"-fplugin-arg-edges-output={output}"]
    command = [unit.driver, *unit.arguments, "-fno-vpt", *plugin]
    run_logged(output.parent, command, cwd=unit.folder)
    return read_unit(output)


def _with_csspgo(corpus: Corpus, unit: Invocation, ours: Variant, profile: Path) -> Invocation:
    flags = Toolchain(corpus.settings, ours).flags(profile)
    return replace(
        unit,
        arguments=[
            *(word for word in unit.arguments if not word.startswith("-fprofile-")),
            *(flag for flag in flags if flag.startswith("-fplugin")),
        ],
    )


def read_both(
    corpus: Corpus, gcc: tuple[Variant, Path], ours: tuple[Variant, Path], folder: Path
) -> tuple[list[Unit], list[Unit]]:
    """GCC's graphs and ours, from each one's variant and profile."""

    def read(index: int, unit: Invocation) -> tuple[Unit, Unit]:
        name = f"{index}-{unit.sources[0].name}"
        theirs = _graphs(corpus, unit, folder / f"{name}.gcc")
        if not theirs:  # The unit has no code, or is no part of the program.
            return [], []
        return theirs, _graphs(corpus, _with_csspgo(corpus, unit, *ours), folder / f"{name}.csspgo")

    folder.mkdir()
    with _compiles(corpus, *gcc, folder) as units, ThreadPoolExecutor(corpus.settings.jobs) as pool:
        pairs = list(pool.map(read, range(len(units)), units))
    if not any(first for first, _ in pairs):
        raise BenchError(f"GCC did not find its profile of {corpus.case.name}")
    return [first for first, _ in pairs], [second for _, second in pairs]
