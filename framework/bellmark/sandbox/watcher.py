"""The thread that holds a sandbox's children to their limits."""

import threading

from bellmark.sandbox.session import Session

INSPECT_EVERY = 0.05


class SessionWatcher:
    def __init__(self, sessions: set[Session]) -> None:
        """`sessions` is the sandbox's own set, which changes as children come and go."""
        self._sessions = sessions
        self._thread: threading.Thread | None = None
        self._must_stop = threading.Event()
        self._lock = threading.RLock()

    def start(self) -> None:
        """Start the thread, unless it is running."""
        with self._lock:
            if not self._thread:
                self._must_stop.clear()
                self._thread = threading.Thread(target=self._watch, daemon=True)
                self._thread.start()

    def stop(self) -> None:
        with self._lock:
            self._must_stop.set()
            if self._thread and self._thread is not threading.current_thread():
                self._thread.join()
            self._thread = None

    def _watch(self) -> None:
        seen: set[Session] = set()
        while not self._must_stop.wait(INSPECT_EVERY):
            # Most children are gone before they are worth a look.
            current = set(self._sessions)
            for session in current & seen:
                session.inspect()
            seen = current
