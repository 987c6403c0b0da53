"""What runs on a cluster's worker: the same engine, with a sandbox and a copy of the suite for each run."""

import contextlib
import importlib
import importlib.util
import platform
import sys
import weakref
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

import msgspec

from bellmark.errors import InputError
from bellmark.exercise.sources import ENGINE, digest
from bellmark.exercise.suite import Suite
from bellmark.marking.workers import Order, carry_out
from bellmark.modules import locate, mount
from bellmark.sandbox.box import Sandbox
from bellmark.sandbox.probe import breaches


class Terms(msgspec.Struct):
    """What a worker must live up to."""

    versions: dict[str, str]
    # Unpackaged plugins. A worker that lacks these folders needs the plugins installed.
    folders: list[str]
    # The references and graders, wherever the worker has them, and paths that it might share.
    secret_modules: list[str]
    secret_paths: list[str]
    isolate: bool


class Lease:
    """Keeps a workspace open while Dask holds it. Dask drops it when the grader ends, even by a crash."""

    def __reduce__(self) -> NoReturn:
        raise TypeError("a lease must stay in memory")  # spilling it to disk would close the workspace


_workspaces: dict[str, tuple[Suite, Sandbox]] = {}
# A module is imported once, so files that change later say nothing of the code that runs here.
_first_seen: dict[str, str] = {}


def versions(suite: Suite) -> dict[str, str]:
    """Return the version of all that a mark depends on.

    For pure Python that is a digest of the code. A compiled package gives its number, as its files vary by system.
    """
    found = {
        "Python": ".".join(platform.python_version_tuple()[:2]),
        "Bellmark": version("bellmark"),
        "Bellmark's engine": digest([*ENGINE, Path(__file__).parent], (".py",))[:12],
    }
    judges = {e.judge_class.partition(":")[0].partition(".")[0] for e in suite.exercises if not e.error} - {"bellmark"}
    for name in sorted({*suite.packages, *judges}):
        if name.partition(".")[0] not in sys.stdlib_module_names:
            if not (place := locate(name)):
                raise ModuleNotFoundError(name=name)
            is_compiled = any(path.suffix in (".so", ".pyd") for path in Path(place).rglob("*"))
            number = is_compiled and getattr(importlib.import_module(name), "__version__", None)
            found[name] = str(number or digest([place], (".py",))[:12])
    return found


def open_workspace(workspace: str, terms_data: bytes, suite_data: bytes) -> Lease:
    """Get this worker ready for a run. Raises InputError, with the reason, if it is unfit."""
    terms, suite = msgspec.msgpack.decode(terms_data, type=Terms), Suite.from_bytes(suite_data)
    _require_same_code(terms, suite)
    sandbox, lease = Sandbox(suite.packages, [*terms.secret_paths, *_local_secrets(terms)]), Lease()
    _workspaces[workspace] = suite, sandbox
    close = weakref.finalize(lease, lambda: _workspaces.pop(workspace)[1].close())
    try:
        if terms.isolate and (found := breaches(sandbox)):
            raise InputError(f"it cannot isolate student code, which could {'; '.join(found[:6])}")
    except Exception:
        close()
        raise
    return lease


def mark(workspace: str, order_data: bytes) -> bytes:
    """Carry out an encoded Order, and return the encoded Report."""
    suite, sandbox = _workspaces[workspace]
    report = carry_out(msgspec.msgpack.decode(order_data, type=Order), suite, sandbox)
    if report.result and any(exercise.status in ("crashed", "grader_error") for exercise in report.result.exercises):
        # If the cause was this machine going down, this raises, and the work is marked elsewhere.
        with sandbox.child({}, 256):
            pass
    return msgspec.msgpack.encode(report)


def _require_same_code(terms: Terms, suite: Suite) -> None:
    try:
        for folder in filter(Path.is_dir, map(Path, terms.folders)):
            mount(folder)
        importlib.invalidate_caches()
        here = versions(suite)
        for name, wanted in terms.versions.items():
            if _first_seen.setdefault(name, here[name]) != here[name]:
                raise InputError(f"{name} has changed since the worker loaded it; restart the worker")
            if here[name] != wanted:
                raise InputError(f"its version of {name} is {here[name]}, not {wanted}")
        for exercise in suite.exercises:
            _ = exercise.error or exercise.judge
    except ImportError as error:
        raise InputError(f"it cannot import {error.name}, which the assignment needs; install it there") from error


def _local_secrets(terms: Terms) -> list[str]:
    """List the references and graders that are installed here, and the keys that would let one join the cluster."""
    import dask.config

    found = [dask.config.get(f"distributed.comm.tls.{role}.key", None) for role in ("worker", "client", "scheduler")]
    for name in terms.secret_modules:
        with contextlib.suppress(ImportError):
            if spec := importlib.util.find_spec(name):
                found += [spec.origin, spec.cached]
    return list(filter(None, found))
