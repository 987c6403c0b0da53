"""The grader's side of one child: sends jobs, reads untrusted replies, and names the accident if they stop."""

import contextlib
import signal
import sys
import threading
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec

from bellmark.cases.case import Outcome
from bellmark.errors import GraderError
from bellmark.sandbox import scratch
from bellmark.sandbox.batch import Batch
from bellmark.sandbox.clock import Clock
from bellmark.sandbox.launcher import NUMBER, Process, kill
from bellmark.sandbox.protocol import LOADED_CLEANLY, OUT_OF_MEMORY, Fault, Job, Loaded, Loading, Target, receive, send
from bellmark.values import wire

MOST_LOADING_BYTES = 1 << 20
# For all the replies of a quick run together. Code that sends more is run again, with care.
MOST_JOINED_BYTES = 64 << 20
# What the interpreter and its libraries may hold, beyond the student's limit.
SPARE_MEMORY_MB = 200
MOST_THREADS = 128
SIGKILL_AND_SIGTERM = 9, 15


class Accident(NamedTuple):
    """A reason why a child stopped answering."""

    status: Literal["crashed", "timed_out", "out_of_memory", "failed"]
    # Ends the sentence "Your code ...".
    what: str
    # By a signal that may have come from outside, as when the machine runs out of memory.
    killed: bool = False


@dataclass
class Replies:
    """What came of one job. After an accident, the outcomes stop short."""

    outcomes: list[Outcome] = field(default_factory=list)
    # How long each call took, and then the one that had the accident. Only a twentieth of a second or more shows.
    seconds: list[float] = field(default_factory=list)
    # From a quick run, in place of `outcomes`: all the replies, not yet decoded.
    joined: bytes = b""
    found: bool = False
    faults: list[Fault] = field(default_factory=list)
    spoilt: bool = False
    accident: Accident | None = None
    # The top-level statement that was running, if the file had not finished loading.
    loading: Loading | None = None


class Session:
    """One child, from its start to its end."""

    def __init__(self, process: Process, folder: str, files: Mapping[str, bytes], memory_mb: int) -> None:
        self._process, self.folder, self._files, self._memory_mb = process, folder, files, memory_mb
        self.clock: Clock | None = None
        self._stopped: Accident | None = None
        self._exit_code: int | None = None
        self._ended = False
        self._lock = threading.Lock()
        # On Windows, a venv's python.exe only starts the process that does the work.
        self._pid = process.pid
        try:
            (self._pid,) = NUMBER.unpack(receive(process.reader))
        except EOFError:
            raise GraderError(f"the sandbox could not start (exit code {self.close()})") from None

    def run(
        self,
        target: Target,
        calls: Batch,
        seconds: float,
        skip: Collection[str] = (),
        each: float | None = None,
        loading_seconds: float | None = None,
    ) -> Replies:
        """Make the calls within `seconds`. With `each`, none may take longer than that, or than fits their pace."""
        replies = Replies()
        self.clock = clock = Clock(loading_seconds or seconds)
        with self.noting_accidents(replies):
            self._load(Job(target, calls.encoded, True, list(skip), calls.is_plain), replies)
            self.clock = clock = Clock(seconds, each)  # stray top-level code has had a limit of its own
            for position, most in enumerate(calls.most_bytes if replies.found else ()):
                replies.outcomes.append(calls.outcome(position, self.receive(most)))
                replies.seconds.append(clock.lap())
        if replies.accident:
            replies.seconds.append(clock.lap())
        return replies

    def run_quickly(
        self,
        target: Target,
        calls: Batch,
        seconds: float,
        skip: Collection[str] = (),
        compiled: bytes = b"",
        loading_seconds: float | None = None,
    ) -> Replies:
        """Make the calls within `seconds`, and get all their replies or none. An accident cannot be placed."""
        replies = Replies()
        self.clock = Clock(loading_seconds or seconds)
        with self.noting_accidents(replies):
            self._load(Job(target, calls.encoded, False, list(skip), calls.is_plain, compiled), replies)
            self.clock = Clock(seconds)
            if replies.found:
                replies.joined = self.receive(min(sum(calls.most_bytes) + MOST_LOADING_BYTES, MOST_JOINED_BYTES))
        return replies

    def _load(self, job: Job, replies: Replies) -> None:
        """Send a job, and note how the student's file loads."""
        self.send_job(job)
        while (message := self.receive(MOST_LOADING_BYTES)) != LOADED_CLEANLY:
            news = wire.decode(message, Loading | Loaded)
            if isinstance(news, Loaded):
                replies.loading = None
                replies.found, replies.faults, replies.spoilt = news.found, news.faults, news.spoilt
                return
            replies.loading = news
        replies.loading, replies.found = None, True

    def send_job(self, job: Job) -> None:
        self.send(msgspec.msgpack.encode(job))

    def descriptors(self) -> list[int]:
        """Give the file descriptors for reading from the child and for writing to it."""
        return [self._process.reader.fileno(), self._process.writer.fileno()]

    def send(self, data: bytes) -> None:
        send(self._process.writer, data)
        self._process.writer.flush()

    def receive(self, most: int) -> bytes:
        return receive(self._process.reader, most)

    @contextlib.contextmanager
    def noting_accidents(self, run: Replies) -> Iterator[None]:
        """Name the accident, if the replies stop or cannot be read."""
        try:
            yield
        except OverflowError:
            run.accident = Accident("failed", "returned a result far too large to be the answer")
        except ValueError:
            run.accident = Accident("crashed", "sent the grader something that it could not read")
        except (EOFError, OSError):
            exit_code = self.close()
            run.accident = self._stopped or _ended_by(exit_code, self._memory_mb)
        self.clock = None

    def ask(self, messages: list[bytes], seconds: float, most: int) -> bytes | None:
        """Send messages of the search for fixes, and return the one reply, or None after an accident."""
        self.clock = Clock(seconds)
        try:
            for message in messages:
                send(self._process.writer, message)
            self._process.writer.flush()
            return receive(self._process.reader, most)
        except (EOFError, OSError, OverflowError):
            return None
        finally:
            self.clock = None

    def inspect(self) -> None:
        """Called often, from another thread: stop the child if it is over a limit."""
        import psutil

        clock = self.clock
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self._pid)
            with process.oneshot():
                times, statuses = process.cpu_times(), {process.status()}
                threads, memory = process.num_threads(), process.memory_info().rss
            cpu = times.user + times.system
            if 1 < threads <= MOST_THREADS and sys.platform == "linux":
                with contextlib.suppress(psutil.Error):  # a thread has just ended
                    statuses |= {psutil.Process(thread.id).status() for thread in process.threads()}
            asleep = statuses.isdisjoint({psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP})
            if clock and clock.expired(cpu, asleep):
                self.stop(out_of_time(clock.seconds, is_asleep=clock.slept > clock.spent / 2))
            elif memory > (self._memory_mb + SPARE_MEMORY_MB) << 20:
                self.stop(_out_of_memory(self._memory_mb))
            elif threads > MOST_THREADS:
                self.stop(Accident("crashed", f"started more than {MOST_THREADS} threads"))
            elif scratch.overfull(self.folder, self._files):
                self.stop(Accident("crashed", "wrote more files than its scratch folder may hold"))

    def stop(self, accident: Accident | None = None) -> None:
        with self._lock:
            if not self._ended:  # else the id may already be another process's
                self._stopped = self._stopped or accident
                for pid in {self._pid, self._process.pid}:
                    kill(pid)

    def close(self) -> int:
        """End the child, and return its exit code."""
        if self._exit_code is None:
            self.stop()
            with self._lock:
                self._ended = True
            for stream in self._process.writer, self._process.reader:
                with contextlib.suppress(OSError):
                    stream.close()
            self._exit_code = self._process.reap()
        return self._exit_code


def out_of_time(seconds: float, is_asleep: bool = False) -> Accident:
    state = "asleep or waiting" if is_asleep else "running"
    limit = "1 second" if seconds == 1 else f"{round(seconds, 1):g} seconds"
    return Accident("timed_out", f"was still {state} after the limit of {limit}")


def _out_of_memory(memory_mb: int) -> Accident:
    return Accident("out_of_memory", f"needed more than the limit of {memory_mb} MB of memory")


def _ended_by(exit_code: int, memory_mb: int) -> Accident:
    if exit_code == OUT_OF_MEMORY:
        return _out_of_memory(memory_mb)
    if exit_code > 255:  # how Windows reports a fault
        return Accident("crashed", f"crashed the interpreter (code {exit_code:#x})")
    if exit_code >= 0:
        return Accident("crashed", f"ended the whole program with exit code {exit_code}, as os._exit does")
    signal_number = -exit_code
    what = f"crashed the interpreter ({signal.strsignal(signal_number)})"
    return Accident("crashed", what, killed=signal_number in SIGKILL_AND_SIGTERM)
