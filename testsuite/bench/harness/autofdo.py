"""What create_gcov and -fauto-profile need to be told."""

import re
from pathlib import Path

from .commands import BenchError, output_of

PAGE_SIZE = 4096


def afdo_version(gcc: str) -> int:
    major = int(output_of([gcc, "-dumpversion"]).decode().split(".")[0])
    return 1 + sum(major >= first for first in (12, 16))


def _code_offset(program: Path) -> int:
    headers = output_of(["readelf", "-lW", program]).decode()
    found = re.search(r"LOAD +(0x[0-9a-f]+) .* R E ", headers)
    if not found:
        raise BenchError(f"{program} has no executable segment")
    return int(found[1], 16) // PAGE_SIZE * PAGE_SIZE


def samples_for_create_gcov(unsymbolized: str, program: Path) -> str:
    """Its text has offsets into the file, and single addresses between ranges and branches."""
    offset = _code_offset(program)
    lines = re.sub(
        r"(?m)^(\w+)(->?)(\w+):",
        lambda pair: f"{int(pair[1], 16) + offset:x}{pair[2]}{int(pair[3], 16) + offset:x}:",
        unsymbolized,
    ).splitlines()
    lines.insert(1 + int(lines[0]), "0")
    return "\n".join(lines) + "\n"
