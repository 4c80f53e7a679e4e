"""The settings of a run, which come from the environment."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from .commands import BenchError

BENCH = Path(__file__).resolve().parent.parent

SMALL_CASES = "duktape demangler rust_demangler fmt nlohmann_json libcpp"
DEFAULT_MEASURES = "time solo counting compile plugin instructions overlap probes"
ALL_MEASURES = f"{DEFAULT_MEASURES} size output training"


@dataclass(frozen=True)
class Settings:
    build: Path
    cache: Path
    out: Path
    gcc: str
    clang: str
    cases: list[str]
    variants: list[str]  # Empty for the default ones.
    measures: list[str]
    layouts: int
    rounds: int
    solo_rounds: int
    training_rounds: int
    sampled_runs: int
    jobs: int
    build_jobs: int
    keep_profiles: bool
    resume: bool
    built_only: bool
    without_o2: bool

    @property
    def needs_programs(self) -> bool:
        return self.measures != ["overlap"]

    @property
    def product(self) -> Path:
        return self.out / ".product"

    @property
    def profgen_lite(self) -> Path:
        return self.product / "profgen-lite"


def _text(name: str, default: object = "") -> str:
    return os.environ.get(name) or str(default)


def _number(name: str, default: int) -> int:
    text = _text(name, default)
    if not re.fullmatch("[1-9][0-9]{0,3}", text):
        raise BenchError(f"{name} must be from 1 to 9999, not '{text}'")
    return int(text)


def read_settings() -> Settings:
    root = BENCH.parent.parent
    build = Path(_text("CSSPGO_BUILD", root / "build")).resolve()
    measures = _text("MEASURES", DEFAULT_MEASURES).split()
    for measure in measures:
        if measure not in ALL_MEASURES.split():
            raise BenchError(f"no measure is called '{measure}'")
    jobs = _number("JOBS", len(os.sched_getaffinity(0)))
    return Settings(
        build=build,
        cache=Path(_text("CSSPGO_CACHE", root / ".cache")).resolve(),
        out=Path(_text("CSSPGO_BENCH_OUT", build / "bench")).resolve(),
        gcc=re.sub(r"g\+\+(?=$|-)", "gcc", _text("CSSPGO_GCC", "gcc")),
        clang=_text("CLANG", "clang-22"),
        cases=_text("CASES", SMALL_CASES).split(),
        variants=_text("VARIANTS").split(),
        measures=measures,
        layouts=_number("LAYOUTS", 4),
        rounds=_number("ROUNDS", 3),
        solo_rounds=_number("SOLO_ROUNDS", 1),
        training_rounds=_number("TRAINING_ROUNDS", 1),
        sampled_runs=_number("SAMPLED_RUNS", 10),
        jobs=jobs,
        build_jobs=_number("BUILD_JOBS", jobs),
        keep_profiles=bool(_text("KEEP_PROFILES")),
        resume=bool(_text("RESUME")),
        built_only=bool(_text("BUILT_ONLY")),
        without_o2=bool(_text("WITHOUT_O2")),
    )
