"""Learns which commands a case's own build gives the compiler, by standing in for it."""

import filecmp
import os
from dataclasses import dataclass
from pathlib import Path

from .commands import BenchError, noting_peak, quote, write_script
from .toolchain import SOURCE_SUFFIXES, Toolchain

PEAK_PREFIX = ".peak-"


@dataclass(frozen=True)
class Invocation:
    folder: Path
    driver: str
    arguments: list[str]
    peak_note: Path | None = None  # Only of a link.

    @property
    def links(self) -> bool:
        return not {"-c", "-S", "-E", "-M", "-MM"} & set(self.arguments)

    @property
    def sources(self) -> list[Path]:
        return [self.folder / word for word in self.arguments if word.endswith(SOURCE_SUFFIXES)]

    @property
    def output(self) -> Path:
        named = "-o" in self.arguments
        return self.folder / (self.arguments[self.arguments.index("-o") + 1] if named else "a.out")

    def without_output(self) -> list[str]:
        if "-o" not in self.arguments:
            return self.arguments
        at = self.arguments.index("-o")
        return self.arguments[:at] + self.arguments[at + 2 :]


def write_stand_in(path: Path, driver: str, log: Path, toolchain: Toolchain) -> None:
    # A configure test has no profile, and may take a warning about that for a "no".
    quiet = "-Wno-backend-plugin" if toolchain.is_clang else "-Wno-missing-profile"
    link_flags = toolchain.link_flags(log.with_name("lto-cache"))
    write_script(
        path,
        "stamp=$EPOCHREALTIME-$$ meter=()",
        'case "$PWD/ $* " in',
        "*conftest* | */CMakeTmp/* | */CMakeScratch/* | */CompilerId* | */meson-private/*)",
        f'  exec {quote([driver])} "$@" {quiet} ;;',
        "*' -'[cSE]' '*) ;;",
        f"*' -o '*) set -- \"$@\" {quote(link_flags)}",
        f'  meter=({quote(noting_peak(log / PEAK_PREFIX, []))}"$stamp") ;;',
        "esac",
        f'printf \'%s\\0\' "$PWD" {quote([driver])} "$@" >{quote([log])}/"$stamp"',
        f'exec "${{meter[@]}}" {quote([driver])} "$@"',
    )


def read_invocations(log: Path) -> list[Invocation]:
    """In the order of their start."""
    invocations = []
    for path in sorted(log.glob("[0-9]*")):
        folder, driver, *arguments = os.fsdecode(path.read_bytes()).split("\0")[:-1]
        note = path.with_name(PEAK_PREFIX + path.name)
        invocations.append(
            Invocation(Path(folder), driver, arguments, note if note.exists() else None)
        )
    return invocations


def link_of(program: Path, invocations: list[Invocation]) -> Invocation:
    links = [each for each in invocations if each.links and "-o" in each.arguments]
    for link in reversed(links):
        if link.output.is_file() and filecmp.cmp(link.output, program, shallow=False):
            return link
    raise BenchError(f"{program} must be what $CC or $CXX linked, or a copy of it or link to it")
