"""The ways to build a case: those of variants.txt, and the user's own."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from .commands import BenchError
from .settings import BENCH

TABLE = BENCH / "variants.txt"
RESERVED_NAMES = ("case", "control", "inputs", "measured")


class Role(StrEnum):
    TIMED = "timed"
    OPTIONAL = "optional"
    COUNTING = "counting"
    TRAINER = "trainer"


class Compiler(StrEnum):
    GCC = "gcc"
    CLANG = "clang"
    CSSPGO = "csspgo"
    BOLT = "bolt"


class Collector(StrEnum):
    GCOV = "gcov"
    LLVM = "llvm"
    COUNTERS = "counters"
    SAMPLER = "sampler"
    PERF = "perf"
    PROFGEN = "profgen"
    AUTOFDO = "autofdo"
    EXPORT = "export"
    BOLT = "bolt"


@dataclass(frozen=True)
class Training:
    """Where a profile comes from."""

    collector: Collector
    trainer: "Variant"

    @property
    def name(self) -> str:
        return f"{self.collector}-of-{self.trainer.name}"


@dataclass(frozen=True)
class Variant:
    name: str
    role: Role
    compiler: Compiler
    version: str
    training: Training | None
    flags: tuple[str, ...]
    is_users: bool = False

    @property
    def is_timed(self) -> bool:
        return self.role in (Role.TIMED, Role.OPTIONAL)

    @property
    def is_peer(self) -> bool:
        return self.compiler != Compiler.CSSPGO

    @property
    def needs_old_version(self) -> bool:
        return self.version == "old" or bool(
            self.training and self.training.trainer.needs_old_version
        )

    @property
    def uses_lto(self) -> bool:
        return any(re.fullmatch("-flto(=.*)?", flag) for flag in self.flags)

    def with_flags(self, *flags: str) -> "Variant":
        expanded = (re.sub("^@", "-fplugin-arg-csspgo-", flag) for flag in flags)
        return replace(self, flags=(*self.flags, *expanded))


def _read_table() -> dict[str, list[str]]:
    rows = (line.split() for line in TABLE.read_text().splitlines() if not line.startswith("#"))
    return {row[0]: row[1:] for row in rows if row}


def variant_called(name: str) -> Variant:
    row = _read_table().get(name)
    if not row:
        raise BenchError(f"no variant is called '{name}'; see {TABLE}")
    try:
        role, compiler, version, profile, *flags = row
        collector, _, trainer = profile.partition(":")
        training = Training(Collector(collector), variant_called(trainer)) if trainer else None
        variant = Variant(name, Role(role), Compiler(compiler), version, training, ())
    except ValueError as error:
        raise BenchError(f"{TABLE}: the line of '{name}': {error}") from error
    return variant.with_flags("-O2", *flags)


def _parse(entry: str) -> Variant:
    """NAME, or NAME=BASE,FLAG... for BASE with more flags."""
    name, is_users, definition = entry.partition("=")
    if not re.fullmatch("[A-Za-z0-9][A-Za-z0-9_.-]*", name):
        raise BenchError(f"'{entry}' cannot name a variant")
    if not is_users:
        return variant_called(name)
    if name in RESERVED_NAMES or name in _read_table():
        raise BenchError(f"the name '{name}' is taken")
    base, *flags = definition.split(",")
    return replace(variant_called(base).with_flags(*flags), name=name, is_users=True)


def choose_variants(entries: list[str]) -> list[Variant]:
    """O2 comes first, asked for or not."""
    usual = [name for name, row in _read_table().items() if row[0] in (Role.TIMED, Role.COUNTING)]
    chosen: dict[str, Variant] = {}
    for variant in map(_parse, ["O2", *(entries or [*usual, "probes"])]):
        if chosen.setdefault(variant.name, variant) != variant:
            raise BenchError(f"the name '{variant.name}' is taken")
    return list(chosen.values())
