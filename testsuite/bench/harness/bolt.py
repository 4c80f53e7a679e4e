"""BOLT lays out a finished program again, from exact counts of its own branches."""

import shutil
from pathlib import Path

from .commands import Command, Usage, run_logged
from .layouts import STORED_LAYOUTS
from .settings import Settings
from .toolchain import llvm_tool

OPTIONS = (
    "--reorder-blocks=ext-tsp",
    "--reorder-functions=cdsort",
    "--split-functions",
    "--split-all-cold",
    "--split-eh",
    "--dyno-stats",
)


def instrument_command(settings: Settings, app: Path, instrumented: Path, raw: Path) -> Command:
    files = [f"--instrumentation-file={raw}/counts", "--instrumentation-file-append-pid"]
    return [llvm_tool(settings, "llvm-bolt"), app, "--instrument", *files, "-o", instrumented]


def build(settings: Settings, profile: Path, folder: Path) -> Usage:
    """The profile's folder holds the program too.  BOLT would undo a link's padding, so each layout
    allows it other padding before a function."""
    inputs = [f"{profile}/app", f"--data={profile}/app.fdata"]
    command = [llvm_tool(settings, "llvm-bolt"), *inputs, *OPTIONS]
    for layout in range(STORED_LAYOUTS):
        padding = f"--align-functions-max-bytes={32 + 8 * layout}"
        usage = run_logged(folder, [*command, padding, "-o", f"layout-{layout}"])
    shutil.copy(folder / "layout-0", folder / "app")
    return usage
