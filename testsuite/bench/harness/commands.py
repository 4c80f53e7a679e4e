"""Running other programs, and saying what went wrong."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]
Environment = Mapping[str, str | Path]

LOG = ".log"


class BenchError(Exception):
    """A failure whose message is all that the user needs."""


@dataclass(frozen=True)
class Usage:
    """Of a process and the descendants that it waited for."""

    status: int
    user_seconds: float
    system_seconds: float
    peak_bytes: int

    @property
    def seconds(self) -> float:
        return self.user_seconds + self.system_seconds


def say(message: str) -> None:
    sys.stderr.write(f"{message}\n")


def needs(program: str, otherwise: str = "VARIANTS") -> None:
    if not shutil.which(program):
        raise BenchError(
            f"{program} is missing; run scripts/packages bench, or choose other {otherwise}"
        )


def quote(command: Command) -> str:
    return shlex.join(map(str, command))


def environment_with(more: Environment | None) -> dict[str, str]:
    return {**os.environ, **{name: str(value) for name, value in (more or {}).items()}}


def wait_for(process: subprocess.Popen[bytes]) -> Usage:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return Usage(process.returncode, usage.ru_utime, usage.ru_stime, usage.ru_maxrss * 1024)


def output_of(
    command: Command,
    *,
    cwd: Path | None = None,
    env: Environment | None = None,
    stdin: bytes = b"",
) -> bytes:
    done = subprocess.run(
        command, cwd=cwd, env=environment_with(env), input=stdin, capture_output=True, check=False
    )
    if done.returncode:
        raise BenchError(f"{quote(command)} failed:\n{done.stderr.decode(errors='replace')}")
    return done.stdout


def run_logged(
    folder: Path,
    command: Command,
    *,
    cwd: Path | None = None,
    env: Environment | None = None,
    locks: Sequence[int] = (),
) -> Usage:
    """Add what the command prints to the folder's log, whose end is shown if it fails."""
    with (folder / LOG).open("ab") as log:
        process = subprocess.Popen(
            command,
            cwd=cwd or folder,
            env=environment_with(env),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=locks,
        )
    usage = wait_for(process)
    if usage.status:
        raise BenchError("\n".join([f"failed in {folder}:", *read_log(folder).splitlines()[-20:]]))
    return usage


def read_log(folder: Path) -> str:
    return (folder / LOG).read_text(errors="replace")


def noting_peak(note: Path, command: Command) -> Command:
    """A child of ours would count our own memory as its peak, so a small program starts it."""
    return ["env", "time", "--format=%M", f"--output={note}", *command]


def noted_peak(note: Path) -> int:
    """In bytes, of the largest process."""
    return int(note.read_text()) * 1024


def write_script(path: Path, *lines: str) -> None:
    path.write_text("\n".join(["#!/usr/bin/env bash", *lines, ""]))
    path.chmod(0o755)
