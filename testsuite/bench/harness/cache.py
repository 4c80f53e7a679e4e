"""Work that is done once, however many runs ask for it at the same time."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


class UnfinishedError(Exception):
    """The work has not been done, and this run is not to do it."""


def digest(*parts: object) -> str:
    return hashlib.sha256(os.fsencode("\0".join(map(str, parts)))).hexdigest()[:16]


def files_under(folder: Path) -> list[Path]:
    """Through links, and without hidden files."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(path for path in found if path.is_file())


def digest_path(path: Path) -> str:
    """Of a file, or of the names and contents of the files in a folder, wherever it is."""
    if path.is_file():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return digest(*(f"{file.relative_to(path)} {digest_path(file)}" for file in files_under(path)))


def key_of(folder: Path) -> str | None:
    """What the folder was finished for, if it was finished."""
    key = folder / ".key"
    return key.read_text().strip() if key.exists() else None


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def make_empty(folder: Path) -> Path:
    remove(folder)
    folder.mkdir(parents=True)
    return folder


def make_writable_by_all(folder: Path) -> Path:
    """For what a program leaves behind, since a launcher may run it as another user."""
    make_empty(folder).chmod(0o777)
    return folder


def link(name: Path, target: Path) -> None:
    name.parent.mkdir(parents=True, exist_ok=True)
    with locked(name):
        if name.resolve() != target:
            remove(name)
            name.symlink_to(target)


def lock_file(path: Path) -> Path:
    return path.with_name(f".{path.name}.lock")


@contextmanager
def locked(path: Path) -> Iterator[int]:
    """Yields the lock's descriptor, which a child may inherit."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with lock_file(path).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file.fileno()


def once(folder: Path, key: str, fill: Callable[[Path], object]) -> Path:
    """Empty the folder and fill it, unless that has succeeded for this key."""
    with locked(folder):
        if key_of(folder) != key:
            fill(make_empty(folder))
            (folder / ".key").write_text(f"{key}\n")
    return folder


def finished(folder: Path, key: str) -> Path:
    """Does not wait for another run that is at work there."""
    if key_of(folder) != key:
        raise UnfinishedError
    return folder
