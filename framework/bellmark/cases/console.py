"""The keyboard and the screen of the code under test."""

import builtins
import contextlib
import io
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import IO, Any

from bellmark.cases.call import Surroundings
from bellmark.values.kinds.printouts import MAY_PROMPT, OUTPUT, PROMPT, Printout

MOST_SHOWN = 1000
# Text that is printed just before a read may be a prompt. A reference's must plainly be one, or else it is demanded.
PLAIN_PROMPT = re.compile(r"[:>]\s*$|^\D*\?\s*$|^\s*$")
REQUEST = r"\W*(please|enter|type|input|give|choose|what|which|how)\b"
POSSIBLE_PROMPT = re.compile(rf"(?i)[:?>=$]\s*$|^{REQUEST}(?!.*\d\s*$)")
# In a program that did not prompt for its first read, a line such as "Case 2:" is a label, and no prompt.
LABEL = re.compile(rf"(?i)^(?!{REQUEST}).*:\s*$")
# A last read that only keeps a window open.
PAUSE = re.compile(r"(?i)\b(press|hit)\b")


class Console:
    """Keeps the start of all that is printed, for feedback, and standard output in full where that is the answer."""

    def __init__(self) -> None:
        self._shown = bytearray()
        # The output up to the last read, in pieces, and the output since.
        self._pieces: list[tuple[str, int]] = []
        self._recent = bytearray()
        self._room = 0
        self._prompts_count = False
        # Whether the first read had a prompt. None until there has been a read.
        self._prompted_first: bool | None = None
        self.stdout, self.stderr = (
            io.TextIOWrapper(_Screen(self, descriptor), "utf-8", "backslashreplace", "\n", write_through=True)  # type: ignore[type-var]
            for descriptor in (1, 2)
        )

    def note(self, data: bytes, is_output: bool) -> None:
        if len(self._shown) <= MOST_SHOWN:
            self._shown += data[: MOST_SHOWN + 1]
        if is_output and self._room > 0:
            self._recent += data[: self._room]
            self._room -= len(data)

    def record_output(self, room: int) -> None:
        """Keep up to `room` bytes of standard output from now on."""
        self._flush()
        self._pieces, self._recent, self._room = [], bytearray(), room

    def take_output(self) -> Printout:
        self._flush()
        printout = Printout.of([*self._pieces, (self._recent.decode(errors="replace"), OUTPUT)])
        self.record_output(0)
        return printout

    def take_shown(self, folder: str = "") -> str:
        """Return the start of what was printed since the last call, with paths made relative to `folder`."""
        if not self._shown:
            return ""
        shown, self._shown = self._shown, bytearray()
        text = shown[:MOST_SHOWN].decode(errors="replace")
        if folder:
            text = text.replace(folder + os.sep, "")
        return f"{text} ..." if len(shown) > MOST_SHOWN else text

    @contextlib.contextmanager
    def typing(self, surroundings: Surroundings, program: str, prompts_count: bool) -> Iterator[None]:
        """Supply a case's input and arguments."""
        typed = _Typed(surroundings.input.encode(), self._before_reading)
        keyboard = _Keyboard(typed, self._before_reading)
        pauses = iter([""])

        def ask(prompt: object = "") -> str:
            if prompts_count:
                sys.stdout.write(str(prompt))
            self._before_reading(has_prompt=bool(str(prompt)))
            line = keyboard.readline()
            if not line and not (PAUSE.search(str(prompt)) and next(pauses, None) == ""):
                raise EOFError("there is no more input")
            return line.removesuffix("\n")

        before = sys.stdin, sys.argv, builtins.input
        sys.stdin, sys.argv, builtins.input = keyboard, [program, *surroundings.argv], ask
        self._prompts_count, self._prompted_first = prompts_count, None
        try:
            yield
        finally:
            sys.stdin, sys.argv, builtins.input = before

    @contextlib.contextmanager
    def descriptors(self, surroundings: Surroundings, folder: str) -> Iterator[None]:
        """Serve a program that goes round `sys.stdin` and `sys.stdout`, as `open(0)` and `os.write(1, ...)` do."""
        with contextlib.ExitStack() as stack:
            written: IO[bytes] | None = None
            with contextlib.suppress(OSError):  # the sandbox may allow no file to be written
                typed = stack.enter_context(_in_place_of(0, folder))
                typed.write(surroundings.input.encode())
                typed.seek(0)
                written = stack.enter_context(_in_place_of(1, folder))
            try:
                yield
            finally:
                if written:
                    written.seek(0)
                    self.note(written.read(max(self._room, MOST_SHOWN)), is_output=True)

    def _before_reading(self, has_prompt: bool = False) -> None:
        """Note whether the last line, finished or not, may be a prompt."""
        self._flush()
        if self._prompted_first is None:
            self._prompted_first = has_prompt or bool(self._recent)
        if self._prompts_count or not self._recent:
            return
        text, self._recent = self._recent.decode(errors="replace"), bytearray()
        start = text.rfind("\n", 0, -1) + 1
        last = text[start:]
        is_label = not self._prompted_first and LABEL.search(last)
        if PLAIN_PROMPT.search(last) and not is_label and (not has_prompt or not last.strip()):
            role = PROMPT
        else:
            role = MAY_PROMPT if POSSIBLE_PROMPT.search(last) or not (self._pieces or last.endswith("\n")) else OUTPUT
        self._pieces += [(text[:start], OUTPUT), (last, role)]

    def _flush(self) -> None:
        """Students may have put a stream of their own around ours."""
        if sys.stdout is not self.stdout:
            with contextlib.suppress(Exception):
                sys.stdout.flush()


@contextlib.contextmanager
def _in_place_of(descriptor: int, folder: str) -> Iterator[IO[bytes]]:
    """Put a hidden file in the place of a standard descriptor. It keeps its name, so that /dev/stdin leads to it."""
    with tempfile.NamedTemporaryFile(buffering=0, prefix=".", dir=folder) as file:
        original = os.dup(descriptor)
        os.dup2(file.fileno(), descriptor)
        try:
            yield file
        finally:
            os.dup2(original, descriptor)
            os.close(original)


class _Screen(io.BufferedIOBase):
    def __init__(self, console: Console, descriptor: int) -> None:
        self._console, self._descriptor = console, descriptor

    def write(self, data: Any) -> int:
        self._console.note(bytes(data), is_output=self._descriptor == 1)
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def close(self) -> None:
        """Students may wrap or close standard output; it stays usable."""


class _Typed(io.BytesIO):
    """The input as bytes, which tells the console of each read."""

    def __init__(self, data: bytes, before_reading: Callable[[], None]) -> None:
        super().__init__(data)
        self._before_reading = before_reading

    def read(self, size: int | None = -1, /) -> bytes:
        self._before_reading()
        return super().read(size)

    def readline(self, size: int | None = -1, /) -> bytes:
        self._before_reading()
        return super().readline(size)

    def fileno(self) -> int:
        return 0


class _Keyboard(io.TextIOWrapper):
    """The input as text. It reads ahead, so it too tells the console of each line."""

    def __init__(self, typed: _Typed, before_reading: Callable[[], None]) -> None:
        super().__init__(typed, "utf-8")
        self._before_reading = before_reading

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        self._before_reading()
        return super().readline(size)
