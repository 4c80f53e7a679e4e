"""Links one build in several ways, since where code happens to land is worth 2% either way."""

import re
import shutil
from pathlib import Path

from .commands import BenchError, output_of
from .compile_log import Invocation
from .toolchain import SOURCE_SUFFIXES, Toolchain, text_size

# A case's own build is linked in these at once, so that its tree need not be kept.
STORED_LAYOUTS = 4


def write_padding(gcc: str, layout: int, path: Path) -> Path:
    """An object that moves the code that is linked after it along."""
    assembly = f'.section .text.unlikely,"ax"\n.org {16 * layout}\n.section .note.GNU-stack,""\n'
    output_of([gcc, "-xassembler", "-c", "-", "-o", path], stdin=assembly.encode())
    return path


def ltrans_objects(program: Path) -> list[Path]:
    """What GCC's -flto -save-temps generated for the program, in the order of its link."""
    found = program.parent.glob(f"{program.name}.ltrans*.ltrans.o")
    return sorted(found, key=lambda path: int(re.findall(r"\d+", path.name)[-1]))


def _went_through_lto(path: Path) -> bool:
    return path.suffix in SOURCE_SUFFIXES or (
        path.suffix == ".o" and path.is_file() and b".gnu.lto_" in path.read_bytes()
    )


def _relink_arguments(link: Invocation, toolchain: Toolchain) -> list[str]:
    arguments = link.without_output()
    if toolchain.is_clang or not toolchain.variant.uses_lto:
        return arguments
    # Archives may stay: nothing is left undefined that would pull their members in.
    native = [word for word in arguments if not _went_through_lto(link.folder / word)]
    return [*map(str, ltrans_objects(link.output)), *native, "-Wl,--strip-debug"]


def store_layouts(link: Invocation, toolchain: Toolchain, build: Path) -> None:
    arguments = _relink_arguments(link, toolchain)
    expected = text_size(build / "app")
    for layout in range(STORED_LAYOUTS):
        padding = write_padding(toolchain.settings.gcc, layout, build / "padding.o")
        program = build / f"layout-{layout}"
        output_of([link.driver, padding, *arguments, "-o", program], cwd=link.folder)
        padding.unlink()
        if abs(text_size(program) - expected) > 128 + expected // 500:
            raise BenchError(f"linking again gave other code: compare {program} with app")


def link_layout(gcc: str, build: Path, layout: int, program: Path) -> None:
    if (build / "relink").exists():
        padding = write_padding(gcc, layout, program.with_name(".padding.o"))
        output_of([build / "relink", padding, "-o", program])
    else:
        shutil.copy(build / f"layout-{layout % STORED_LAYOUTS}", program)
