"""Prints what each job costs at a size and at ten times that size."""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import programs

GROWTH = 10
TARGET = 12
# The benchmark's unit shares its name and symbols with the first unit of each made-up program.
UNIT = "".join(f"int u0_f{i}(int x) {{ return x > {i} ? x * 3 : 1; }}\n" for i in range(6))

Command = list[str]
Jobs = dict[str, Command]


@dataclass(frozen=True)
class Tools:
    build: Path
    gcc: str

    def profgen(self, arguments: str) -> Command:
        return [str(self.build / "profgen-lite"), *shlex.split(arguments)]

    def compiler(self, plugin_arguments: list[str], arguments: str) -> Command:
        plugin = [f"-fplugin-arg-csspgo-{argument}" for argument in plugin_arguments]
        return [self.gcc, "-O2", f"-fplugin={self.build}/csspgo.so", *plugin, *arguments.split()]

    def compile_unit(self, profile: str) -> Command:
        return self.compiler([f"profile={profile}", "persist-staleness"], "-c unit0.c")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def run(command: Command, folder: Path) -> Cost:
    """GNU time stands between us and COMMAND, whose peak would otherwise include our own."""
    peak = folder / "peak"
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            ["time", "-f%M", f"-o{peak}", *command], cwd=folder, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{shlex.join(command[:12])} failed:\n{(folder / 'log').read_text()}")
    return Cost(usage.ru_utime + usage.ru_stime, int(peak.read_text()) / 1024)


def write_profile(tools: Tools, program: programs.Program, folder: Path, name: str) -> None:
    (folder / "nested.txt").write_text("\n".join(programs.as_text(program)) + "\n")
    run(tools.profgen(f"merge --layout=cs -o {name} nested.txt"), folder)


Maker = Callable[[int, int], programs.Program]
Preparer = Callable[[Tools, Path, int], Jobs]


def of_program(make: Maker, formats: tuple[str, ...] = ()) -> Preparer:
    def prepare(tools: Tools, folder: Path, size: int) -> Jobs:
        program = make(size, 0)
        write_profile(tools, program, folder, "old.prof")
        write_profile(tools, make(size, 1), folder, "new.prof")
        (folder / "unit0.c").write_text(UNIT)
        run(tools.compile_unit("old.prof"), folder)
        objects = ["unit0.o"] * len(program.units)
        jobs = {
            "`merge`": tools.profgen("merge --fold-cold-contexts -o sum.prof old.prof new.prof"),
            "`merge --onto`": tools.profgen("merge --onto new.prof -o onto.prof old.prof"),
            "`staleness`": tools.profgen("staleness --profile old.prof") + objects,
            "compile": tools.compile_unit("old.prof"),
        }
        for name in formats:
            run(tools.profgen(f"merge --format={name} -o old.{name} old.prof"), folder)
            jobs[f"compile, {name}"] = tools.compile_unit(f"old.{name}")
        return jobs

    return prepare


def many_profiles(tools: Tools, folder: Path, size: int) -> Jobs:
    write_profile(tools, programs.many_units(20, 0), folder, "old.prof")
    write_profile(tools, programs.many_units(20, 1), folder, "new.prof")
    inputs = ["old.prof", "new.prof"] * (size // 2)
    return {
        "`merge`": tools.profgen("merge -o sum.prof") + inputs,
        "`merge --onto`": tools.profgen("merge --onto new.prof -o onto.prof") + inputs,
    }


def many_call_sites(tools: Tools, folder: Path, size: int) -> Jobs:
    """A real program, in which many functions call one that makes as many calls."""
    callers = range(size)
    (folder / "unit0.c").write_text(
        "volatile int sink;\n"
        + "__attribute__((noinline)) void leaf(int x) { sink += x; }\n"
        + f"void callee(void) {{ {' '.join(f'leaf({i});' for i in callers)} }}\n"
        + "".join(f"void caller{i}(void) {{ callee(); sink = {i}; }}\n" for i in callers)
        + "int main(void) { caller0(); }\n"
    )
    runtime = tools.build / "libcsspgo-rt.a"
    run(tools.compiler(["instrument"], f"unit0.c {runtime} -o trained"), folder)
    run(tools.profgen("record -o old.prof -- ./trained"), folder)
    return {"compile": tools.compile_unit("old.prof")}


@dataclass(frozen=True)
class Growth:
    name: str
    what: str
    size: int
    prepare: Preparer


GROWTHS = [
    Growth("units", "units", 200, of_program(programs.many_units, ("text", "extbinary"))),
    Growth("namesakes", "units of one base name", 200, of_program(programs.one_base_name)),
    Growth("wide", "calls in one function", 3000, of_program(programs.wide)),
    Growth("site", "callees at one site", 3000, of_program(programs.one_site)),
    Growth("deep", "frames in a context", 190, of_program(programs.deep)),
    Growth("renamed", "pairs of renamed functions", 1500, of_program(programs.renamed)),
    Growth("profiles", "profiles", 100, many_profiles),
    Growth("source", "call sites in the source", 100, many_call_sites),
]


def row(growth: Growth, job: str, pairs: list[tuple[Cost, Cost]]) -> str:
    times = sorted(large.seconds / small.seconds for small, large in pairs)
    time = statistics.median(times)
    memory = statistics.median(large.megabytes / small.megabytes for small, large in pairs)
    seconds = statistics.median(large.seconds for _, large in pairs)
    megabytes = statistics.median(large.megabytes for _, large in pairs)
    verdict = " **over**" if max(time, memory) > TARGET else ""
    return (
        f"| {growth.size * GROWTH:,} {growth.what} | {job} | {seconds:.2f} | {megabytes:.0f} "
        f"| {time:.1f} ({times[0]:.1f} to {times[-1]:.1f}){verdict} | {memory:.1f} |"
    )


def measure(tools: Tools, growth: Growth, scratch: Path, rounds: int) -> None:
    sizes = (growth.size, growth.size * GROWTH)
    folders = [scratch / f"{growth.name}-{size}" for size in sizes]
    jobs = []
    for folder, size in zip(folders, sizes, strict=True):
        folder.mkdir(parents=True, exist_ok=True)
        jobs.append(growth.prepare(tools, folder, size))
    for job in jobs[0]:
        pairs = [
            (run(jobs[0][job], folders[0]), run(jobs[1][job], folders[1])) for _ in range(rounds)
        ]
        print(row(growth, job, pairs), flush=True)


def main() -> None:
    names = [growth.name for growth in GROWTHS]
    parser = argparse.ArgumentParser(prog="bench-scaling", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder of the product")
    parser.add_argument("--scratch", type=Path, required=True, help="where the inputs go")
    parser.add_argument("--gcc", default="gcc")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--growths", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    print("| Input | Job | Seconds | MB | Time ratio | Memory ratio |")
    print("|---|---|--:|--:|--:|--:|")
    tools = Tools(options.build.resolve(), options.gcc)
    for growth in GROWTHS:
        if growth.name in options.growths:
            measure(tools, growth, options.scratch.resolve(), options.rounds)


if __name__ == "__main__":
    main()
