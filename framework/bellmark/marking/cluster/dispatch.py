"""Marks a class on Dask. Each task is tied to a worker that was checked, so retrying is done here."""

import asyncio
import contextlib
import logging
import operator
import pkgutil
import sys
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

import msgspec

from bellmark.errors import GraderError, InputError
from bellmark.exercise.suite import Suite
from bellmark.marking.cluster import worker as remote
from bellmark.marking.conclude import result_of
from bellmark.marking.pool import MOST_WAITING, Key, Work
from bellmark.marking.result import ExerciseResult, Result
from bellmark.marking.workers import Order, Report

try:
    import dask.config
    import distributed
    from dask.task_spec import Task
    from dask.utils import parse_timedelta
except ImportError as error:
    raise InputError("--cluster needs Dask, which is Bellmark's `cluster` extra: pip install distributed") from error

if TYPE_CHECKING:
    from bellmark.exercise.assignment import Assignment

CONNECT_SECONDS, SILENCE_SECONDS, NO_WORKERS_SECONDS = 3, 60, 60
ROLL_CALL_SECONDS = 1.0
MOST_TRIES = 4
RESUME = "The marks so far are safe: run the same command to go on."


@dataclass
class _Delivery:
    """One submission on its way to a worker."""

    work: Work[Any]
    # It was slow, or its worker was lost. It now goes last, and nothing queues behind it.
    late: bool = False
    failures: int = 0
    # The results of its trial, if it was put off.
    tried: list[ExerciseResult] | None = None


@dataclass
class _Worker:
    address: str
    threads: int
    workspace: str = field(default_factory=lambda: uuid.uuid4().hex)
    admitted: bool = False
    # Dask's futures, by the answer awaited from each. The one with no job holds the workspace's lease.
    tasks: dict[Future[Any], tuple[Any, _Delivery | None]] = field(default_factory=dict)

    def has_room(self, late: bool) -> bool:
        jobs = [job for _, job in self.tasks.values() if job]
        depth = 1 if late or any(job.late for job in jobs) else 2
        return self.admitted and len(jobs) < depth * self.threads


@contextlib.contextmanager
def connect(
    address: str,
    suite: Suite,
    assignment: "Assignment",
    secrets: list[Path],
    isolate: bool,
    warn: Callable[[str], None],
) -> Iterator["Cluster"]:
    """Connect to a cluster, and wait until at least one worker is fit to mark."""
    files = set(assignment.secret_files)
    modules = [name for name, module in list(sys.modules.items()) if getattr(module, "__file__", None) in files]
    folders, paths = list(map(str, assignment.plugins.folders)), [str(path.absolute()) for path in secrets]
    terms = remote.Terms(remote.versions(suite), folders, modules, paths, isolate)
    # What goes wrong is said once, in our own words.
    logging.disable()
    warnings.filterwarnings("ignore", module="distributed")
    try:
        asyncio.run(asyncio.wait_for(_greet(address), 2 * CONNECT_SECONDS))
        client = distributed.Client(address, set_as_default=False)
    except Exception as error:
        cause = str(error.__cause__ or error).rpartition(">: ")[2] or "no answer"
        raise InputError(f"No Dask scheduler could be reached at {address!r}: {cause}") from error
    try:
        yield Cluster(client, address, suite, terms, warn)
    finally:
        with contextlib.suppress(OSError):
            client.close()


async def _greet(address: str) -> None:
    """Make sure that a scheduler is at the address. Dask's client would wait for ever at the dashboard's port."""
    if not address.rpartition("://")[2].rpartition(":")[0]:
        raise ValueError("give its host and port, as in tcp://127.0.0.1:8786")
    security = distributed.Security().get_connection_args("client")
    async with distributed.rpc(address, connection_args=security, timeout=CONNECT_SECONDS) as server:
        if (kind := (await server.identity())["type"]) != "Scheduler":
            raise ValueError(f"that is a {kind.lower()}")


class Cluster:
    def __init__(
        self, client: Any, address: str, suite: Suite, terms: remote.Terms, warn: Callable[[str], None]
    ) -> None:
        self._client, self._address, self._suite, self._warn = client, address, suite, warn
        self._opening = msgspec.msgpack.encode(terms), suite.to_bytes()
        self._workers: dict[str, _Worker] = {}
        self._refused: set[str] = set()
        self._answers: SimpleQueue[tuple[_Worker, Future[Any]]] = SimpleQueue()
        self._later: deque[_Delivery] = deque()
        self._results: deque[tuple[Any, Result]] = deque()
        self._in_flight = 0
        self._next_roll_call = 0.0
        self._deserted_since: float | None = None
        while not any(worker.admitted for worker in self._workers.values()):
            self._listen()
            if self._refused and not self._workers:
                raise InputError(f"Every worker at {address} was refused, so nothing was graded.")

    def mark_all(self, work: Iterable[Work[Key]], most: int | None = None) -> Generator[tuple[Key, Result], None, None]:
        """Yield results as they arrive. Each worker's thread has two submissions in hand, and all at most `most`."""
        jobs = map(_Delivery, work)
        new = next(jobs, None)
        while new or self._later or self._in_flight:
            for worker in self._workers.values():
                while (new or self._later) and self._in_flight != most:
                    job = new if new and len(self._later) < MOST_WAITING else self._later[0]
                    if not worker.has_room(job.late):
                        break
                    order = Order(job.work.submission, job.work.names, job.tried)
                    self._send(worker, job, remote.mark, msgspec.msgpack.encode(order))
                    if job is new:
                        new = next(jobs, None)
                    else:
                        self._later.popleft()
            self._listen()
            while self._results:
                yield self._results.popleft()

    def _send(self, worker: _Worker, job: _Delivery | None, function: Callable[..., Any], *arguments: Any) -> None:
        async def fetch() -> Any:
            if job:
                return await future
            # A lease stays on its worker. It is awaited only if it has failed, to raise its error.
            has_failed = await future.exception() or future.cancelled()
            return await future if has_failed else None

        # By name, so that the scheduler needs no Bellmark, and a worker without it merely fails the task.
        named = Task(None, pkgutil.resolve_name, f"{function.__module__}:{function.__name__}")
        key = f"bellmark-{uuid.uuid4().hex}"
        with self._needing_scheduler():
            future = self._client.submit(
                operator.call, named, worker.workspace, *arguments, key=key, workers=[worker.address]
            )
        answer = asyncio.run_coroutine_threadsafe(fetch(), self._client.loop.asyncio_loop)
        worker.tasks[answer] = future, job
        if job:
            self._in_flight += 1
        answer.add_done_callback(lambda answer: self._answers.put((worker, answer)))

    def _listen(self) -> None:
        """Wait a little for an answer, and take all that have come."""
        if time.monotonic() > self._next_roll_call:
            self._call_roll()
            self._next_roll_call = time.monotonic() + ROLL_CALL_SECONDS
        with contextlib.suppress(Empty):
            self._take(*self._answers.get(timeout=ROLL_CALL_SECONDS))
            while True:
                self._take(*self._answers.get_nowait())

    def _take(self, worker: _Worker, answer: Future[Any]) -> None:
        if answer not in worker.tasks:  # the worker was dropped
            return
        future, job = worker.tasks[answer]
        try:
            value = answer.result()
        except Exception as error:
            if not job and not future.cancelled():
                self._refuse(worker, error)
            self._drop(worker, repr(error))
            return
        if not job:
            worker.admitted = True
            return
        del worker.tasks[answer]
        future.release()
        self._in_flight -= 1
        report = msgspec.msgpack.decode(value, type=Report)
        if report.result:
            self._results.append((job.work.key, report.result))
        else:
            job.late, job.tried = True, report.put_off
            self._later.append(job)

    def _call_roll(self) -> None:
        """Drop the workers that have gone, and start checking those that are new."""
        with self._needing_scheduler():
            present = self._client.nthreads(callback_timeout=SILENCE_SECONDS)
        for address in self._workers.keys() - present.keys():
            self._warn(f"The worker at {address} is gone. Its work will be marked by another.")
            self._drop(self._workers[address], "the worker was lost")
        self._refused &= present.keys()
        for address in present.keys() - self._workers.keys() - self._refused:
            self._workers[address] = _Worker(address, present[address])
            self._send(self._workers[address], None, remote.open_workspace, *self._opening)

        patience = parse_timedelta(dask.config.get("distributed.scheduler.no-workers-timeout") or NO_WORKERS_SECONDS)
        if self._workers:
            self._deserted_since = None
        elif self._deserted_since is None:
            self._deserted_since = time.monotonic()
            self._warn(f"There is no worker to grade on. Waiting up to {patience:g} seconds for one to join.")
        elif time.monotonic() - self._deserted_since > patience:
            raise GraderError(f"No fit worker joined {self._address}. {RESUME}")

    def _refuse(self, worker: _Worker, error: Exception) -> None:
        with self._needing_scheduler():
            known = self._client.sync(self._client.scheduler.identity, callback_timeout=SILENCE_SECONDS)["workers"]
        name = known.get(worker.address, {}).get("name", worker.address)
        why = str(error) if isinstance(error, InputError) else f"it cannot run this Bellmark ({error!r})"
        who = name if name == worker.address else f"{name} at {worker.address}"
        self._warn(f"The worker {who} is refused: {why}")
        self._refused.add(worker.address)

    def _drop(self, worker: _Worker, why: str) -> None:
        """Close its workspace and take back its work. If it is still there, the next roll call checks it anew."""
        del self._workers[worker.address]
        while worker.tasks:
            _, (future, job) = worker.tasks.popitem()
            future.release()
            if job:
                self._in_flight -= 1
                self._retry(job, why)

    def _retry(self, job: _Delivery, why: str) -> None:
        job.late, job.failures = True, job.failures + 1
        if job.failures < MOST_TRIES:
            self._later.append(job)
            return
        text = f"Marking failed on the cluster {MOST_TRIES} times, which gives no mark. Tell the staff: {why}"
        failed = [result_of(e, "grader_error", text) for e in self._suite.named(job.work.names)]
        self._results.append((job.work.key, Result.of(job.work.submission.student, failed)))

    @contextlib.contextmanager
    def _needing_scheduler(self) -> Iterator[None]:
        """Turn the loss of the scheduler into a GraderError."""
        try:
            if self._client.status != "running":
                raise ConnectionError
            yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError):
                raise
            raise GraderError(f"The scheduler at {self._address} was lost. {RESUME}") from error
