"""The settings of a Linux process that Python's `os` does not offer. Import this module on Linux only."""

import ctypes

PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
PR_SET_SECCOMP = 22
PR_SET_NO_NEW_PRIVS = 38
SECCOMP_MODE_FILTER = 2
SIGKILL = 9

_prctl = ctypes.CDLL(None).prctl
_prctl.argtypes = [ctypes.c_int, ctypes.c_ulong, ctypes.c_ulong, ctypes.c_ulong, ctypes.c_ulong]


def end_with_parent() -> None:
    """Have this process killed when the thread that forked it ends."""
    _prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0)


def hide_memory() -> None:
    """Keep other processes of the same user from reading this one's memory."""
    _prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)


def install_filter(address: int) -> None:
    """Install the seccomp program at this address, for good."""
    _prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, address, 0, 0)
