"""Fails a peer that did not find its profile, as it would then lose for no fault of its own."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from .cache import files_under
from .commands import BenchError
from .variants import Collector, Variant


def _has_hot_section(tree: Path) -> bool:
    """Only a profile or an attribute puts a function there."""
    objects = (path for pattern in ("*.o", "llvmcache-*") for path in tree.rglob(pattern))
    return any(b".text.hot" in path.read_bytes() for path in objects if path.is_file())


def _stems(paths: Iterable[object]) -> Counter[str]:
    """GCC may write a .gcda file's folders into its name, with # for /."""
    return Counter(Path(str(path).replace("#", "/")).stem for path in paths)


def _check_gcda_files(profile: Path, tree: Path, log: str, *, is_fresh: bool) -> None:
    """A unit that is no part of the program rightly has no counts, but no file may go unread."""
    missing = _stems(set(re.findall("'(.*)' profile count data file not found", log)))
    objects, files = _stems(tree.rglob("*.o")), _stems(files_under(profile))
    unread = [stem for stem in files & missing if objects[stem] - missing[stem] < files[stem]]
    if unread and (is_fresh or len(unread) == len(files)):
        raise BenchError(f"GCC did not find its profile for {unread[0]}.o in {profile}")


def check_profile_use(variant: Variant, profile: Path, tree: Path, log: str) -> None:
    """The build left its objects in the tree, and printed the log."""
    if not variant.is_peer or not variant.training:
        return
    is_fresh = not variant.needs_old_version
    if variant.training.collector == Collector.GCOV:
        _check_gcda_files(profile, tree, log, is_fresh=is_fresh)
    elif is_fresh and variant.is_timed and not _has_hot_section(tree):
        raise BenchError(f"nothing is hot, so the compiler did not use the profile in {profile}")
