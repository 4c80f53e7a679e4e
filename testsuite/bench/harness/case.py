"""A case: what its case.sh says."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from .cache import digest, digest_path
from .commands import BenchError, Command, output_of
from .settings import BENCH, Settings
from .variants import Compiler, Variant


@dataclass(frozen=True, eq=False)
class Case:
    folder: Path
    cache: Path
    variables: dict[str, list[str]]
    functions: dict[str, str]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def has_own_build(self) -> bool:
        return "build" in self.functions

    @property
    def main_variant(self) -> str:
        return "fresh" if self.text("FRESH_ONLY") else "stale"

    def words(self, variable: str) -> list[str]:
        return self.variables.get(variable, [])

    def text(self, variable: str) -> str:
        return " ".join(self.words(variable))

    def compiler_flags(self, variant: Variant) -> list[str]:
        """Those that only one peer gets, beside FLAGS."""
        if variant.compiler == Compiler.GCC and variant.name.startswith("gcc-tuned"):
            return self.words("TUNED_FLAGS")
        return self.words("CLANG_FLAGS") if variant.compiler == Compiler.CLANG else []

    @property
    def short_arguments(self) -> list[str]:
        return self.words("SHORT") or self.words("TIMING")

    def command(self, app: Path, arguments: list[str]) -> Command:
        """What to run in the folder of inputs."""
        return [*(f"./{name}" for name in self.words("LAUNCHER") if name), app, *arguments]

    def shell(self, *command: str) -> Command:
        return _shell(self.folder, self.cache, *command)

    def recipe(self, function: str) -> str:
        """The function's text, with the functions and variables that it names, at any depth."""
        definitions = {name: repr(words) for name, words in self.variables.items()} | self.functions
        for name in ("die", "needs"):  # These only word a failure.
            del definitions[name]
        reached, pending = set(), [function]
        while pending:
            name = pending.pop()
            if name in definitions and name not in reached:
                reached.add(name)
                pending += re.findall(r"\w+", definitions[name])
        text = "\n".join(definitions[name] for name in sorted(reached))
        return text.replace(str(self.folder), "$HERE").replace(str(BENCH), "$BENCH")

    def files(self) -> list[Path]:
        """Those beside case.sh."""
        return sorted(path for path in self.folder.glob("[!.]*") if path.name != "case.sh")

    def files_named_by(self, function: str) -> list[Path]:
        words = re.findall(r"[\w.+-]+", self.recipe(function))
        return [path for path in self.files() if path.name in words]

    def build_digest(self) -> str:
        """Of what the case itself decides about a build, the sources aside."""
        flags = [self.words(name) for name in ("FLAGS", "LIBS", "SOURCES")]
        if not self.has_own_build:
            return digest(flags)
        files = [path for path in self.files_named_by("build") if path.is_file()]
        return digest(flags, self.recipe("build"), *map(digest_path, files))


def _shell(folder: Path, cache: Path, *command: str) -> Command:
    return ["env", f"CACHE={cache}", BENCH / "harness/case-shell", folder, *command]


def load_case(name: str, settings: Settings) -> Case:
    ours = BENCH / "cases" / name
    folder = (ours if "/" not in name and ours.is_dir() else Path(name)).resolve()
    if not (folder / "case.sh").is_file():
        raise BenchError(f"'{name}' is neither one of {BENCH}/cases nor a folder with a case.sh")
    case = Case(folder, settings.cache, {}, {})
    fields = os.fsdecode(output_of(case.shell("describe_case"))).split("\0")[:-1]
    for kind, key, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        if kind == "function":
            case.functions[key] = value
        else:
            case.variables.setdefault(key, []).append(value)
    return case
