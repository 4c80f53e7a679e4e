"""The plugin's share of a compile, by -ftime-report."""

import math
import re
import subprocess
from pathlib import Path

from .commands import BenchError, Command, quote
from .compile_log import Invocation

SAMPLED_UNITS = 32


def time_report(command: Command, folder: Path) -> str:
    done = subprocess.run([*command, "-ftime-report"], cwd=folder, capture_output=True, check=False)
    report = done.stderr.decode(errors="replace")
    if done.returncode:
        raise BenchError(f"{quote(command)} -ftime-report failed:\n{report}")
    return report


def _seconds(report: str, title: str) -> float:
    """User and system time; from GCC 15 on there is only the time on the wall."""
    lines = re.findall(rf"^ {title} +:(.*)", re.sub(r"\(.*?\)", "", report), re.MULTILINE)
    return sum(float(time) for line in lines for time in re.findall(r"\d+\.\d+", line)[:2])


def plugin_share(report: str) -> dict[str, float]:
    total = _seconds(report, "TOTAL")
    return {"plugin": _seconds(report, "csspgo") / total} if total else {}


def sample_plugin_share(invocations: list[Invocation], output: Path) -> dict[str, float]:
    """Compile some of a build's units again, evenly spread over their order by size."""
    units = [
        each
        for each in invocations
        if "-c" in each.arguments and len(each.sources) == 1 and each.sources[0].exists()
    ]
    units.sort(key=lambda unit: (unit.sources[0].stat().st_size, unit.sources))
    step = max(1, math.ceil(len(units) / SAMPLED_UNITS))
    reports = (
        time_report([unit.driver, *unit.without_output(), "-o", output], unit.folder)
        for unit in units[step // 2 :: step]
    )
    return plugin_share("".join(reports))
