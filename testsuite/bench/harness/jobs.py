"""Runs pieces of work side by side.  One that fails is noted, and the others go on."""

import itertools
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from .cache import UnfinishedError
from .commands import BenchError, say

_worker = threading.local()


@dataclass(frozen=True)
class Job:
    title: str
    work: Callable[[], None]


def slot() -> int:
    """From 0, and different for all jobs that run at once."""
    return int(_worker.slot)


class Jobs:
    def __init__(self, at_once: int) -> None:
        self._at_once = at_once
        self.failures: list[str] = []

    def _attempt(self, job: Job) -> None:
        try:
            job.work()
        except UnfinishedError:
            return
        except (BenchError, OSError) as error:
            say(f"bench: {job.title}: {error}")
            if job.title not in self.failures:
                self.failures.append(job.title)

    def run(self, jobs: Iterable[Job]) -> None:
        slots = itertools.count()

        def take_slot() -> None:
            _worker.slot = next(slots)

        pool = ThreadPoolExecutor(self._at_once, initializer=take_slot)
        try:
            list(pool.map(self._attempt, jobs))
        finally:
            pool.shutdown(cancel_futures=True)
