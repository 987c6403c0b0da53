"""Marks a class in parallel, with whatever hangs put last."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from multiprocessing.connection import wait
from typing import Any, Generic, NamedTuple, TypeVar, cast

from msgspec.structs import replace

from bellmark.exercise.suite import Suite
from bellmark.intake.submission import Submission
from bellmark.marking.result import Result
from bellmark.marking.workers import Order, Workers, receive_report, send_order
from bellmark.sandbox.box import Sandbox

Key = TypeVar("Key")
# Slow submissions wait in memory for the others, up to this many.
MOST_WAITING = 1000
# Windows can wait on only 64 handles at once, and Python uses some of them itself.
MOST_JOBS_ON_WINDOWS = 60


class Work(NamedTuple, Generic[Key]):
    # Comes back with the result.
    key: Key
    submission: Submission
    # The exercises to mark.
    names: list[str]


# Marks some work, on this machine or on a cluster, and yields each key with its result.
Marker = Callable[[Iterator[Work[Any]]], Generator[tuple[Any, Result], None, None]]


def default_jobs() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def mark_all(
    suite: Suite, work: Iterable[Work[Key]], sandbox: Sandbox, jobs: int, in_processes: bool = False
) -> Generator[tuple[Key, Result], None, None]:
    """Mark up to `jobs` submissions at once, and yield the results as they arrive.

    `work` is drawn on as needed, in the caller's thread. `in_processes` pays for a class, but not for a few references.
    """
    if sys.platform == "win32":
        jobs = min(jobs, MOST_JOBS_ON_WINDOWS)
    queue = _Queue(work)
    # The key and the order that each worker has in hand, by its connection.
    busy: dict[Any, tuple[Key, Order]] = {}
    idle: list[Any] = []
    finished: list[tuple[Key, Result]] = []
    with Workers(suite, sandbox, in_processes) as workers:
        while True:
            while len(busy) < jobs and (task := queue.take()):
                worker = idle.pop() if idle else workers.start_one()
                busy[worker] = task
                send_order(worker, task[1])
            # The workers are busy again, so the caller's work on these keeps none of them waiting.
            yield from finished
            finished.clear()
            if not busy:
                return
            queue.read_ahead(jobs)
            for worker in cast(list[Any], wait(list(busy))):
                key, order = busy.pop(worker)
                idle.append(worker)
                report = receive_report(worker)
                if report.result:
                    finished.append((key, report.result))
                else:
                    queue.put_off(key, replace(order, tried=report.put_off))


class _Queue(Generic[Key]):
    """New work comes first, and then the work that was put off."""

    def __init__(self, work: Iterable[Work[Key]]) -> None:
        self._unread = iter(work)
        self._new: deque[tuple[Key, Order]] = deque()
        self._put_off: deque[tuple[Key, Order]] = deque()

    def read_ahead(self, count: int) -> None:
        while len(self._new) < count and (item := next(self._unread, None)):
            self._new.append((item.key, Order(item.submission, item.names)))

    def put_off(self, key: Key, order: Order) -> None:
        self._put_off.append((key, order))

    def take(self) -> tuple[Key, Order] | None:
        self.read_ahead(1)
        if self._new and len(self._put_off) < MOST_WAITING:
            return self._new.popleft()
        return self._put_off.popleft() if self._put_off else None
