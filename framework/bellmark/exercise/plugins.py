"""Finds plugins and asks them what they provide. A bad plugin is reported by name, and the others still work."""

import contextlib
import importlib
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import pluggy

from bellmark.changes import noting_reads
from bellmark.errors import GraderError, InputError, unknown
from bellmark.exercise import hooks
from bellmark.exercise.grader import Grader
from bellmark.judges.base import Judge
from bellmark.modules import locate, mount

HOOKS = [f"bellmark_{kind}" for kind in hooks.KINDS]


class Provided(NamedTuple):
    """One item that a hook gave, and where it came from."""

    plugin: str
    item: Any
    # The folder or the distribution that the plugin is part of. An exercise's name belongs to its source.
    source: str


def defined_in(*modules: ModuleType) -> list[Any]:
    """Return the public functions and classes that the modules define, in order. Imported ones are left out."""
    return [
        item
        for module in modules
        for name, item in vars(module).items()
        if not name.startswith("_") and callable(item) and getattr(item, "__module__", None) == module.__name__
    ]


class Plugins:
    """The installed plugins, and any that lie unpackaged in `folders`."""

    def __init__(
        self, folders: Sequence[Path] = (), setting: Callable[[], AbstractContextManager[None]] = noting_reads
    ) -> None:
        """Load the plugins. Their code always runs inside the context that `setting()` makes."""
        self.folders, self._setting = list(folders), setting
        # By plugin: the folder or distribution that it is part of.
        self._sources: dict[str, str] = {}
        self.problems: list[str] = []
        self._offers: dict[str, dict[str, list[Provided]]] = {}
        self._manager = pluggy.PluginManager("bellmark")
        self._manager.add_hookspecs(hooks)
        self._places: dict[str, Path | str] = {}
        # Problems of plugins that would change what is right. Without these plugins nothing can be marked.
        self._fatal: list[str] = []
        # For each problem, the source code of its plugin, by file.
        self._broken_code: dict[str, dict[Path, bytes]] = {}
        for folder in folders:
            name = str(folder) if folder.name in self._places else folder.name
            self._register(name, str(folder), folder, partial(_import_folder, folder))
        for entry in sorted(entry_points(group="bellmark"), key=lambda entry: entry.value):
            distribution = entry.dist.name if entry.dist else ""
            self._register(f"{distribution}:{entry.name}", distribution, entry.module, entry.load)

    @property
    def modules(self) -> list[ModuleType]:
        return [module for plugin in self._manager.get_plugins() if (module := inspect.getmodule(plugin))]

    @property
    def packages(self) -> dict[str, ModuleType]:
        """The plugins' top-level packages, each with a module of it."""
        return {module.__name__.partition(".")[0]: module for module in self.modules}

    def offers(self, kind: str) -> dict[str, list[Provided]]:
        """Give all that the plugins provide through the hook `bellmark_<kind>`, by name."""
        if kind not in self._offers:
            self._offers[kind] = self._call_hooks(kind)
            for name, offers in self._offers[kind].items():
                rivals = self._rivals(kind, name) if len(offers) > 1 else []
                if rivals:
                    self.problems.append(duplicated(kind, name, rivals))
        return self._offers[kind]

    def offers_for(self, source: str, kind: str, name: str) -> list[Provided]:
        """Give the stubs, references or graders of a name that may belong to the exercise of that source."""
        offers = self.offers(kind).get(name, [])
        stubs = self.offers("exercises")
        with_stubs = {stub.source for each in stubs.values() for stub in each}
        with_this_stub = {stub.source for stub in stubs.get(name, [])}
        own = [offer for offer in offers if offer.source == source]
        if own and len(with_this_stub) > 1:
            return own
        # A plugin with no stubs at all exists to supply other plugins' exercises.
        usual = [offer for offer in offers if offer.source == source or offer.source not in with_stubs]
        # One that has other stubs supplies this exercise only if nothing else does.
        return usual or [offer for offer in offers if offer.source not in with_this_stub]

    def module_offering(self, item: Any) -> ModuleType:
        """Find the module of the plugin that provided an item."""
        offers = (offer for by_name in self._offers.values() for each in by_name.values() for offer in each)
        plugin = next(offer.plugin for offer in offers if offer.item is item)
        module = inspect.getmodule(self._manager.get_plugin(plugin))
        assert module
        return module

    def is_folder(self, source: str) -> bool:
        return source in map(str, self.folders)

    def one(self, kind: str, name: str, source: str | None = None) -> Any:
        """Give the item of that name, or its replacement. A missing or doubled one is an error."""
        offers = self.offers(kind).get(name, []) if source is None else self.offers_for(source, kind, name)
        rivals = self._replacements(kind, name, source) or offers
        if len(rivals) > 1:
            raise GraderError(duplicated(kind, name, rivals))
        if not rivals:
            fault = GraderError if kind in ("solutions", "graders", "judges") else InputError
            raise fault(self.explain_missing(kind, name))
        return rivals[0].item

    def judge(self, judge: Judge | str) -> Judge:
        """Give a grader's judge. If it is a name, make the judge that a plugin provides under it."""
        return self.one("judges", judge)() if isinstance(judge, str) else judge

    def provided(self, *kinds: str, names: Collection[str] | None = None) -> list[Any]:
        """List the items of these kinds, doubled ones too. With `names`, list only the items of those names."""
        items = []
        for by_name in map(self.offers, kinds):
            for name in by_name if names is None else names:
                items += [offer.item for offer in by_name.get(name, [])]
        return items

    def require_complete(self, kind: str) -> None:
        """Raise `GraderError` if a plugin that may offer items of this kind does not work."""
        self.offers(kind)  # which finds the hooks that fail
        hook = f"bellmark_{kind[:-1]}".encode()
        for problem, code in self._broken_code.items():
            if any(hook in text for text in code.values()):
                raise GraderError(f"a plugin that adds {kind} does not work. {problem}")

    def explain_missing(self, kind: str, name: str) -> str:
        """Say that there is no such item, with the plugins' problems or else with similar names."""
        offered = self.offers(kind)
        if self.problems:
            return f"There is no {kind[:-1]} {name!r}. {' '.join(self.problems)}"
        return unknown(kind[:-1], name, offered)

    def all(self, kind: str) -> list[Any]:
        return [self.one(kind, name) for name in self.offers(kind)]

    def _call_hooks(self, kind: str) -> dict[str, list[Provided]]:
        """Call one hook of each plugin. A plugin whose hook fails is reported, and provides nothing through it."""
        found: dict[str, list[Provided]] = {}
        for hook in getattr(self._manager.hook, f"bellmark_{kind}").get_hookimpls():
            try:
                with self._running(hook.plugin_name):
                    named = [(_name_of(item), item) for item in hook.function()]
            except (Exception, SystemExit) as error:
                self._report(hook.plugin_name, f"failed in bellmark_{kind}: {_placed(error)}")
                continue
            for name, item in named:
                found.setdefault(name, []).append(Provided(hook.plugin_name, item, self._sources[hook.plugin_name]))
        return found

    def _replacements(self, kind: str, name: str, source: str | None) -> list[Provided]:
        """List the replacements for a reference or a grader. Raise GraderError if a broken plugin may have one."""
        if kind not in ("solutions", "graders"):
            return []
        offered = self.offers("replacements").get(name, [])
        if self._fatal:
            raise GraderError(f"a plugin that replaces references or graders does not work. {self._fatal[0]}")
        for problem, code in self._broken_code.items():
            if _defines(code, name):
                raise GraderError(f"a plugin that may have its own {name} does not work. {problem}")
        if source and self.is_folder(source) and len(self.offers("exercises")[name]) > 1:
            # An installed replacement is for the installed exercise of that name.
            offered = [offer for offer in offered if self.is_folder(offer.source)]
        return [offer for offer in offered if isinstance(offer.item, Grader) == (kind == "graders")]

    def _rivals(self, kind: str, name: str) -> list[Provided]:
        """Give the offers of a name that clash with one another."""
        if kind not in ("exercises", "solutions", "graders"):
            return [] if kind == "replacements" else self.offers(kind)[name]
        sources = {stub.source for stub in self.offers("exercises").get(name, [])}
        groups = (self.offers_for(source, kind, name) for source in sorted(sources))
        return next((offers for offers in groups if len(offers) > 1), [])

    @contextlib.contextmanager
    def _running(self, plugin: str) -> Iterator[None]:
        """Enter the context for a plugin's code.

        A folder's plugin gets no bytecode, because Python would miss an edit of equal length within the same second.
        """
        before = sys.dont_write_bytecode
        sys.dont_write_bytecode |= self.is_folder(self._sources[plugin])
        try:
            with self._setting():
                yield
        finally:
            sys.dont_write_bytecode = before

    def _register(self, name: str, source: str, place: Path | str, load: Callable[[], object]) -> None:
        """Load a plugin, or report why that fails. `place` is its folder, or the name of its module."""
        self._places[name], self._sources[name] = place, source
        try:
            with self._running(name):
                plugin = load()
            if self._manager.is_registered(plugin):  # both installed and named as a folder
                return
            self._manager.register(plugin, name)
        except (Exception, SystemExit) as error:
            if self._manager.has_plugin(name):
                self._manager.unregister(name=name)
            self._report(name, f"could not be loaded: {_placed(error)}")
            return
        self._check_hooks(name, plugin)

    def _check_hooks(self, name: str, plugin: object) -> None:
        """Report each hook of a plugin that is unmarked, misspelt or a wrapper."""
        callers = self._manager.get_hookcallers(plugin) or []
        marked = {caller.name: hook for caller in callers for hook in caller.get_hookimpls() if hook.plugin is plugin}
        for hook in sorted({*marked, *HOOKS}):
            if hook not in marked and hasattr(plugin, hook):
                self._report(name, f"defines {hook} without @bellmark.hookimpl")
            elif hook in marked and (marked[hook].wrapper or marked[hook].hookwrapper):
                self._report(name, f"wraps {hook}, which is not supported: use bellmark_replacements.", fatal=True)
            elif hook not in HOOKS and not marked[hook].optionalhook:
                self._report(name, f"has a misspelt hook. {unknown('hook', hook, HOOKS)}")

    def _report(self, plugin: str, problem: str, fatal: bool = False) -> None:
        self.problems.append(f"The plugin {plugin} {problem}")
        # A plugin that does not work cannot be asked what it offers, so its source is searched.
        code = self._broken_code[self.problems[-1]] = _code_at(self._places[plugin])
        if fatal or any(b"bellmark_replace" in text for text in code.values()):
            self._fatal.append(self.problems[-1])


def _code_at(place: Path | str) -> dict[Path, bytes]:
    """Read the source files of a plugin's folder, or of the package that has its module."""
    root = place if isinstance(place, Path) else locate(place.partition(".")[0])
    files = [] if not root else Path(root).rglob("*.py") if Path(root).is_dir() else [Path(root)]
    return {file: file.read_bytes() for file in files if file.is_file()}


def _defines(code: dict[Path, bytes], name: str) -> bool:
    """Say whether the code has a function, a class, a variable or a program of that name."""
    definition = re.compile(rf"(?m)^(def |class )?{re.escape(name)} *[(:=]".encode())
    return any(file.stem == name or definition.search(text) for file, text in code.items())


def _placed(error: BaseException) -> str:
    """Describe an error, with the top-level line that it came from."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
    return f"{error!r} ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else repr(error)


def _name_of(item: Any) -> str:
    if isinstance(item, Path):
        return item.stem
    return str(item.__name__ if hasattr(item, "__name__") else item.name)


def duplicated(kind: str, name: str, rivals: Iterable[Provided]) -> str:
    return f"The {kind[:-1]} {name!r} is provided more than once, by {' and '.join(r.plugin for r in rivals)}."


def _import_folder(folder: Path) -> ModuleType:
    """Import a folder as a package, and give its `plugin.py`, which has the hooks."""
    return importlib.import_module(f"{mount(folder)}.plugin")
