"""The system calls that student code may make. All others fail: no network, programs, signals, tracing or chmod."""

import contextlib
import ctypes
import errno
import fcntl
import os
import re
import resource
import socket
import struct
import termios

from bellmark.sandbox.prctl import install_filter

try:
    import pyseccomp as seccomp
except (RuntimeError, OSError):  # the system has no libseccomp
    seccomp = None

ALLOWED = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe pipe2 fsync fdatasync ftruncate
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 umask
    brk mmap munmap mremap mprotect madvise msync mbind futex set_robust_list rseq membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait rt_sigsuspend sigaltstack restart_syscall pause
    alarm setitimer getitimer nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait recvfrom sendto getsockname
    getpid gettid getppid getuid geteuid getgid getegid getrusage getrlimit getrandom getcpu uname sysinfo
    sched_yield sched_getaffinity exit exit_group
""".split()  # noqa: SIM905
CHANGE_FOLDERS = {"mkdir", "mkdirat", "rmdir", "unlink", "unlinkat", "rename", "renameat", "renameat2"}
CLONE_THREAD = 0x10000
INSTRUCTION_BYTES = 8
PID = struct.Struct("I")
# Stands for the child's own id, so that the filter is compiled once for all children.
OWN_PID = 0x7EC0FFEE


class _Program(ctypes.Structure):
    _fields_ = [("length", ctypes.c_ushort), ("instructions", ctypes.c_void_p)]


class Filter:
    """A compiled filter, made ready so that a child has only to fill in its id."""

    def __init__(self, instructions: bytes) -> None:
        self._instructions = bytearray(instructions)
        self._places_of_pid = [match.start() for match in re.finditer(re.escape(PID.pack(OWN_PID)), instructions)]
        self._buffer = (ctypes.c_char * len(instructions)).from_buffer(self._instructions)
        self._program = _Program(len(instructions) // INSTRUCTION_BYTES, ctypes.addressof(self._buffer))
        self._address = ctypes.addressof(self._program)

    def apply(self) -> None:
        for place in self._places_of_pid:
            PID.pack_into(self._instructions, place, os.getpid())
        install_filter(self._address)


def compile_filter(read_only: bool = False) -> Filter | None:
    if seccomp is None:
        return None
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    # A binary tree, in place of a list, is quicker for the kernel to install and to run.
    with contextlib.suppress(OSError):  # before libseccomp 2.5
        rules.set_attr(seccomp.Attr.CTL_OPTIMIZE, 2)

    def allow(name: str, *conditions: object, action: int = seccomp.ALLOW) -> None:
        with contextlib.suppress(OSError):  # not on this architecture, or newer than libseccomp
            rules.add_rule(action, name, *conditions)

    def has(position: int, mask: int, bits: int) -> object:
        return seccomp.Arg(position, seccomp.MASKED_EQ, mask, bits)

    def equals(position: int, value: int) -> object:
        return seccomp.Arg(position, seccomp.EQ, value)

    for name in ALLOWED:
        if not (read_only and name in CHANGE_FOLDERS):
            allow(name)
    # Before its third version, Landlock lets a read-only open truncate a file.
    ways_to_open = [(os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR)]
    if read_only:
        ways_to_open = [(os.O_ACCMODE | os.O_CREAT | os.O_TRUNC, os.O_RDONLY)]
    for name, flags in ("open", 1), ("openat", 2):
        for mask, bits in ways_to_open:
            allow(name, has(flags, mask, bits))
    # Threads only. The flags of clone3 cannot be seen, and ENOSYS makes the C library fall back on clone.
    allow("clone", has(0, CLONE_THREAD, CLONE_THREAD))
    allow("clone3", action=seccomp.ERRNO(errno.ENOSYS))
    # Landlock does not guard a file's mode or times. These do nothing, but succeed, so that shutil.copy works.
    for name in "chmod", "fchmod", "fchmodat", "fchmodat2", "utimensat":
        allow(name, action=seccomp.ERRNO(0))
    for name in "listxattr", "llistxattr", "flistxattr":
        allow(name, action=seccomp.ERRNO(errno.ENOTSUP))
    for name in "kill", "tgkill":
        allow(name, equals(0, OWN_PID))
    # Its own limits may be read, and that of the stack set, for deep recursion.
    allow("prlimit64", equals(0, 0), equals(2, 0))
    allow("prlimit64", equals(0, 0), equals(1, resource.RLIMIT_STACK))
    # asyncio wakes itself through a connected pair, which can reach nothing else.
    allow("socketpair", equals(0, socket.AF_UNIX), has(1, 0xF, socket.SOCK_STREAM))
    for name in "GETFD", "SETFD", "GETFL", "SETFL", "DUPFD", "DUPFD_CLOEXEC", "GETLK", "SETLK":
        allow("fcntl", equals(1, getattr(fcntl, f"F_{name}")))
    for command in termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO, termios.TCGETS:
        allow("ioctl", equals(1, command))
    # Some builds of Python lack memfd_create. The filter is far smaller than a pipe's buffer.
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as compiled:
        with os.fdopen(writing, "wb") as file:
            rules.export_bpf(file)
        return Filter(compiled.read())
