"""Gives a run its folder, with a copy of csspgo that rebuilding the product does not disturb."""

import fcntl
import filecmp
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from .cache import locked
from .commands import BenchError
from .settings import Settings

FILES = ("csspgo.so", "profgen-lite", "libcsspgo-rt.a", "libcsspgo-sampler.so")


def _outdated(settings: Settings) -> list[str]:
    def is_copied(name: str) -> bool:
        copy = settings.product / name
        return copy.exists() and filecmp.cmp(settings.build / name, copy, shallow=False)

    return [name for name in FILES if (settings.build / name).exists() and not is_copied(name)]


@contextmanager
def claim_output(settings: Settings) -> Iterator[None]:
    """Runs that resume may share the folder, as long as they measure the same csspgo."""
    settings.product.mkdir(parents=True, exist_ok=True)
    with (settings.out / ".lock").open("w") as lock:
        with locked(settings.product):
            outdated = [] if settings.built_only else _outdated(settings)
            try:
                alone = outdated or not settings.resume
                fcntl.flock(lock, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise BenchError(f"another run is using {settings.out}") from error
            for name in outdated:
                shutil.copy(settings.build / name, settings.product)
            if settings.resume:
                fcntl.flock(lock, fcntl.LOCK_SH)
        yield
