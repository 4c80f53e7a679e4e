"""Runs a trainer on the training input, and leaves its profile in the folder profile/."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from .autofdo import afdo_version, samples_for_create_gcov
from .bolt import instrument_command
from .cache import files_under, make_writable_by_all, remove
from .commands import BenchError, Command, Environment, needs, run_logged
from .corpus import Corpus
from .own_build import gcda_folder
from .toolchain import llvm_tool
from .variants import Collector, Training

SAMPLERS = (Collector.SAMPLER, Collector.PERF, Collector.PROFGEN, Collector.AUTOFDO)
# The parts of csspgo that shape each collector's profile.
TOOLS: dict[Collector, tuple[str, ...]] = {
    Collector.GCOV: (),
    Collector.LLVM: (),
    Collector.COUNTERS: ("profgen-lite",),
    Collector.SAMPLER: ("profgen-lite", "libcsspgo-sampler.so"),
    Collector.PROFGEN: ("libcsspgo-sampler.so",),
    Collector.PERF: ("profgen-lite",),
    Collector.AUTOFDO: ("profgen-lite", "libcsspgo-sampler.so"),
    Collector.EXPORT: ("profgen-lite",),
    Collector.BOLT: (),
}


@dataclass(frozen=True)
class TrainingRun:
    corpus: Corpus
    training: Training
    app: Path
    earlier_profile: Path | None  # The one that the trainer was built with.
    folder: Path

    @property
    def raw(self) -> Path:
        return self.folder / "raw"

    @property
    def profile(self) -> Path:
        return self.folder / "profile"

    @property
    def command(self) -> Command:
        return self.corpus.case.command(self.app, self.corpus.case.words("TRAINING"))

    def repeated(self, *prefix: str) -> Command:
        """A sampler needs a longer run than counters do."""
        loop = f'for _ in $(seq {self.corpus.settings.sampled_runs}); do "$@" || exit; done'
        return ["sh", "-c", loop, "repeated", *prefix, *self.command]

    def run(self, *command: str | Path, env: Environment | None = None) -> None:
        run_logged(self.folder, command, cwd=self.corpus.inputs, env=env)

    def profgen_lite(self, action: str, *arguments: str | Path) -> None:
        tool = self.corpus.settings.profgen_lite
        self.run(tool, action, "-o", self.profile / "app.prof", *arguments)

    def write_afdo(self) -> None:
        """app.prof, in the one version that this GCC reads."""
        settings = self.corpus.settings
        options = ["--format=afdo", f"--afdo-version={afdo_version(settings.gcc)}"]
        files = ["-o", self.profile / "app.afdo", self.profile / "app.prof"]
        self.run(settings.profgen_lite, "merge", *options, *map(str, files))

    def sample(self) -> None:
        """Leave the sampler's traces in raw."""
        sampler = self.corpus.settings.product / "libcsspgo-sampler.so"
        self.run(*self.repeated("env", f"LD_PRELOAD={sampler}", f"CSSPGO_SAMPLE_DIR={self.raw}"))

    def raw_files(self) -> list[Path]:
        files = files_under(self.raw)
        if not files:
            raise BenchError(f"the training run left no counts in {self.raw}")
        return files


def _gcov(run: TrainingRun) -> None:
    strip = 999
    if run.corpus.case.has_own_build:
        strip = len(gcda_folder(run.corpus, run.training.trainer).parents)
    run.run(*run.command, env={"GCOV_PREFIX": run.raw, "GCOV_PREFIX_STRIP": str(strip)})
    run.raw_files()
    shutil.copytree(run.raw, run.profile, dirs_exist_ok=True)


def _llvm(run: TrainingRun) -> None:
    """Context-sensitive counts are merged with the profile that they refine."""
    run.run(*run.command, env={"LLVM_PROFILE_FILE": run.raw / "%m.profraw"})
    earlier = [run.earlier_profile / "app.profdata"] if run.earlier_profile else []
    tool = llvm_tool(run.corpus.settings, "llvm-profdata")
    run.run(tool, "merge", "-o", run.profile / "app.profdata", *run.raw_files(), *earlier)


def _counters(run: TrainingRun) -> None:
    run.profgen_lite("record", "--", *run.command)


def _sampler(run: TrainingRun) -> None:
    run.profgen_lite("record", "--sample", "--", *run.repeated())


def _profgen(run: TrainingRun) -> None:
    """A line-based profile that LLVM makes of the sampler's traces."""
    tool = llvm_tool(run.corpus.settings, "llvm-profgen")
    run.sample()
    traces = b"".join(path.read_bytes() for path in run.raw_files())
    script = run.raw / "trace.txt"
    script.write_bytes(traces)
    output = run.profile / "app.prof"
    run.run(tool, f"--binary={run.app}", f"--perfscript={script}", f"--output={output}")


def _autofdo(run: TrainingRun) -> None:
    """What create_gcov makes of the sampler's traces.  GCC 12 and later need it converted."""
    needs("create_gcov")
    run.sample()
    ranges, samples = run.folder / "ranges.txt", run.folder / "samples.txt"
    tool = run.corpus.settings.profgen_lite
    run.run(tool, "generate", "--skip-symbolization", "--binary", run.app, "-o", ranges, run.raw)
    samples.write_text(samples_for_create_gcov(ranges.read_text(), run.app))
    inputs = [f"--binary={run.app}", "--profiler=text", f"--profile={samples}"]
    run.run("create_gcov", *inputs, f"--gcov={run.profile / 'app.prof'}")
    run.write_afdo()


def _export(run: TrainingRun) -> None:
    _counters(run)
    run.write_afdo()


def _perf(run: TrainingRun) -> None:
    needs("perf")
    data = run.raw / "perf.data"
    options = ["--no-buildid-cache", "-e", "cpu-clock", "-g"]
    run.run("perf", "record", *options, "-o", data, "--", *run.repeated())
    run.profgen_lite("generate", "--binary", run.app, data)


def _bolt(run: TrainingRun) -> None:
    corpus, instrumented = run.corpus, run.folder / "app"
    run.run(*instrument_command(corpus.settings, run.app, instrumented, run.raw))
    run.run(*corpus.case.command(instrumented, corpus.case.words("TRAINING")))
    tool = llvm_tool(corpus.settings, "merge-fdata")
    run.run(tool, "-o", run.profile / "app.fdata", *run.raw_files())
    shutil.copy(run.app, run.profile)


_COLLECTORS = {
    Collector.GCOV: _gcov,
    Collector.LLVM: _llvm,
    Collector.COUNTERS: _counters,
    Collector.SAMPLER: _sampler,
    Collector.PROFGEN: _profgen,
    Collector.PERF: _perf,
    Collector.AUTOFDO: _autofdo,
    Collector.EXPORT: _export,
    Collector.BOLT: _bolt,
}


def collect(run: TrainingRun) -> None:
    run.corpus.say(f"training {run.training.trainer.name}")
    run.profile.mkdir()
    make_writable_by_all(run.raw)
    _COLLECTORS[run.training.collector](run)
    remove(run.raw)
