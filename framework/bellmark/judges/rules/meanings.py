"""Works out what an expression may stand for, through imports, aliases and lookups by name."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from bellmark.judges.rules import library
from bellmark.judges.rules.codebase import Codebase
from bellmark.judges.rules.scopes import END, FUNCTIONS, NameBinding, ParsedFile, Position, Scope, start_of

# An expression that goes past one of these limits counts as unknown.
DEEPEST = 40
MOST_MEANINGS = 30
LONGEST_NAME = 200
LITERAL_TYPES = {
    ast.List: "list",
    ast.ListComp: "list",
    ast.Dict: "dict",
    ast.DictComp: "dict",
    ast.Set: "set",
    ast.SetComp: "set",
    ast.Tuple: "tuple",
    ast.JoinedStr: "str",
}
IMPORTERS = ("builtins.__import__", "importlib.__import__", "importlib.import_module")


@dataclass(frozen=True)
class Imported:
    """A builtin, or a library's module or member, by its full name."""

    name: str


@dataclass(frozen=True)
class LibraryObject:
    """A value that surely is no instance of a class in the submission. `maker` is the full name of what made it."""

    maker: str


@dataclass(frozen=True)
class Member:
    """An attribute that was not traced to a definition. `owner` is the maker of a library's object, if it is one."""

    name: str
    owner: str | None = None


@dataclass(frozen=True)
class Getter:
    """What `operator.attrgetter(name)` gives: a function that reads an attribute, and does not call it."""

    name: str


@dataclass(frozen=True)
class Defined:
    """A function or class in the submission."""

    node: ast.AST


@dataclass(frozen=True)
class OwnObject:
    """An instance of a class in the submission. Through `super()`, only what it inherits is seen."""

    of: ast.AST
    inherited_only: bool = False


@dataclass(frozen=True)
class OwnModule:
    """A module or package of the submission, by its path without `.py`."""

    stem: str


@dataclass(frozen=True)
class Namespace:
    """The dictionary of a module's names, or with no module, `sys.modules`."""

    module: Imported | OwnModule | None


@dataclass(frozen=True)
class Spelling:
    """A string that is known without running the code."""

    text: str


# None stands for anything that is not known.
Meaning = Imported | LibraryObject | Member | Getter | Defined | OwnObject | OwnModule | Namespace | Spelling | None
Meanings = frozenset[Meaning]
UNKNOWN: Meanings = frozenset([None])


class GlobalLookup(NamedTuple):
    """A name that is looked up at the top level of one of the submission's files, when that file has run so far."""

    file: ParsedFile
    name: str
    position: Position


def one(meaning: Meaning) -> Meanings:
    return frozenset([meaning])


def union(parts: Iterable[Meanings]) -> Meanings:
    """Join sets of meanings. None at all, or too many, count as unknown."""
    meanings: Meanings = frozenset().union(*parts)
    return meanings if 0 < len(meanings) <= MOST_MEANINGS else UNKNOWN


class Resolver:
    """Gives the meanings of the expressions in one submission, and remembers them."""

    def __init__(self, code: Codebase) -> None:
        self._code = code
        self._known: dict[ast.AST, Meanings] = {}
        # The nodes that are being worked out now, innermost last.
        self._open: list[ast.AST] = []
        # For each class: the targets of its assignments to `self.name`, by name.
        self._assigned: dict[ast.AST, dict[str, list[ast.AST]]] = {}
        # For each expression or import: the top-level names that it looks up.
        self.needs: dict[ast.AST, set[GlobalLookup]] = defaultdict(set)
        # For each lookup by a computed name: the library modules that it searches, with "" if it may import any module.
        self.computed: dict[ast.AST, set[str]] = defaultdict(set)

    def meanings(self, node: ast.AST) -> Meanings:
        """Give what an expression may stand for. For the node of a binding, give what it binds its name to."""
        if node in self._known:
            return self._known[node]
        if len(self._open) > DEEPEST:
            return UNKNOWN
        self._known[node] = UNKNOWN  # this ends the recursion if a name is defined in terms of itself
        self._open.append(node)
        self._known[node] = self._evaluate(node)
        self._open.pop()
        return self._known[node]

    def library_names(self, node: ast.AST) -> set[str]:
        """Give the full names of the builtins and library objects that an expression may stand for."""
        return {meaning.name for meaning in self.meanings(node) if isinstance(meaning, Imported)}

    def top_level(self, file: ParsedFile, name: str, position: Position = END) -> Meanings | None:
        """Give what a file binds a name to, itself or through a star import, or None if it does not bind it."""
        return self._global(file, name, position, file.top.bindings_at(name, position, position), {file})

    def lineage(self, of: ast.AST) -> list[Scope]:
        """Give the scopes of a class and of its bases in the submission, nearest first."""
        classes = [of]
        for known in classes:
            for base in getattr(known, "bases", []):
                found = [meaning.node for meaning in self.meanings(base) if isinstance(meaning, Defined)]
                classes += [node for node in found if node not in classes and len(classes) < DEEPEST]
        return [self._code.file_of(node).scopes[node] for node in classes if isinstance(node, ast.ClassDef)]

    def _evaluate(self, node: ast.AST) -> Meanings:
        match node:
            case ast.Name(ctx=ast.Load()):
                return self._name(node)
            case ast.Name() | ast.Attribute(ctx=ast.Store()):
                return self._assigned_value(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.Lambda():
                return one(Defined(node))
            case ast.alias():
                return self._import(node)
            case ast.arg():
                return self._parameter(node)
            case ast.Attribute(value, name):
                return union(self.attribute(owner, name) for owner in self.meanings(value))
            case ast.Subscript(value, key):
                return union(self._item(owner, key) for owner in self.meanings(value))
            case ast.Call(function):
                return union(self._result(callee, node) for callee in self.meanings(function))
            case ast.Constant(str(text)):
                return one(Spelling(text))
            case ast.BinOp(left, ast.Add(), right):
                return union(_joined(first, second) for first in self.meanings(left) for second in self.meanings(right))
            case ast.NamedExpr(value=value):
                return self.meanings(value)
            case ast.IfExp() | ast.BoolOp():
                parts = [part for part in self._code.children(node) if part is not getattr(node, "test", None)]
                return union(map(self.meanings, parts))
        kind = LITERAL_TYPES.get(type(node))
        return one(LibraryObject(f"builtins.{kind}")) if kind else UNKNOWN

    def _name(self, use: ast.Name) -> Meanings:
        file = self._code.file_of(use)
        scope, position, bindings = file.lookup(use)
        if scope is not file.top:
            return self._bound(bindings)
        found = self._global(file, use.id, position, bindings, {file})
        if found is not None:
            return found
        if use.id == "__builtins__":
            return frozenset([Imported("builtins"), Namespace(Imported("builtins"))])
        if use.id in library.BUILTINS:
            return one(Imported(f"builtins.{use.id}"))
        # The name may come from a star import of a library whose names are not known.
        starred = [self._module(star.module, star.level, file) for star in file.star_imports.values()]
        unlisted = [module for module in starred if isinstance(module, Imported) and not library.exports(module.name)]
        return union(self.attribute(module, use.id) for module in unlisted)

    def _global(
        self, file: ParsedFile, name: str, position: Position, bindings: list[NameBinding], searched: set[ParsedFile]
    ) -> Meanings | None:
        """Look a name up at the top level of a file. `searched` holds the files that star imports have led to."""
        bindings = [binding for binding in bindings if not isinstance(getattr(binding.node, "ctx", None), ast.Del)]
        for star in sorted(file.star_imports.values(), key=start_of, reverse=True):
            imported_at = start_of(star)
            is_latest = imported_at < position and all(binding.position < imported_at for binding in bindings)
            if not is_latest:
                continue
            if found := self._starred(self._module(star.module, star.level, file), name, searched):
                return found
        if not bindings and name not in file.broken_names and name not in file.bound_elsewhere:
            return None
        if self._open:
            self.needs[self._open[-1]].add(GlobalLookup(file, name, position))
        return UNKNOWN if name in file.broken_names else self._bound(bindings)

    def _starred(self, module: Meaning, name: str, searched: set[ParsedFile]) -> Meanings | None:
        """Give what `from module import *` binds a name to, or None if it is not known to bind it."""
        if isinstance(module, Imported) and name in (library.exports(module.name) or ()):
            return self.attribute(module, name)
        file = self._code.load(module.stem) if isinstance(module, OwnModule) else None
        if file is None or file in searched or len(searched) > DEEPEST:
            return None
        searched.add(file)
        return self._global(file, name, END, file.top.final_bindings(name), searched)

    def _bound(self, bindings: list[NameBinding]) -> Meanings:
        return union(self.meanings(binding.node) for binding in bindings)

    def _assigned_value(self, target: ast.AST) -> Meanings:
        """Give what is assigned to a target, in `a = b` or in `a, b = c, d`."""
        parent = self._code.setting(target).parent
        if isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr) and parent.value:
            return self.meanings(parent.value)
        match parent, self._code.setting(target).statement:
            case ast.Tuple(names), ast.Assign([pattern], ast.Tuple(values)) if pattern is parent:
                if len(names) == len(values) <= MOST_MEANINGS and isinstance(target, ast.expr):
                    return self.meanings(values[names.index(target)])
        return UNKNOWN

    def _parameter(self, parameter: ast.arg) -> Meanings:
        """Give what is known of a parameter from its name, its annotation or its default."""
        scope = self._code.setting(parameter).scope
        assert isinstance(scope.node, FUNCTIONS) and scope.outer
        signature = scope.node.args
        positional = signature.posonlyargs + signature.args
        if isinstance(scope.outer.node, ast.ClassDef) and parameter.arg in ("self", "cls"):
            return one(OwnObject(scope.outer.node) if parameter.arg == "self" else Defined(scope.outer.node))
        match parameter.annotation:
            case ast.Name(kind) | ast.Subscript(ast.Name(kind)) if kind in library.BUILTIN_TYPES:
                return one(LibraryObject(f"builtins.{kind}"))
            case ast.Subscript(ast.Name("List" | "Dict" | "Set" | "Tuple" as kind)):
                return one(LibraryObject(f"builtins.{kind.lower()}"))
        defaults = dict(zip(reversed(positional), reversed(signature.defaults)))
        default = defaults.get(parameter) or dict(zip(signature.kwonlyargs, signature.kw_defaults)).get(parameter)
        return UNKNOWN | self.meanings(default) if default else UNKNOWN

    def _import(self, alias: ast.alias) -> Meanings:
        statement, file = self._code.setting(alias).parent, self._code.file_of(alias)
        if isinstance(statement, ast.ImportFrom):
            return self.attribute(self._module(statement.module, statement.level, file), alias.name)
        return one(self._module(alias.name if alias.asname else alias.name.partition(".")[0], 0, file))

    def _module(self, name: str | None, level: int, importer: ParsedFile) -> Imported | OwnModule | None:
        if stem := self._code.locate(name or "", level, importer):
            return OwnModule(stem)
        return Imported(name) if name and not level else None

    def attribute(self, owner: Meaning, name: str) -> Meanings:
        """Give what `owner.name` may stand for."""
        match owner:
            case Imported() | OwnModule() if name == "__dict__":
                return one(Namespace(owner))
            case Imported("sys") if name == "modules":
                return one(Namespace(None))
            case Imported(outer):
                return one(Imported(f"{outer}.{name}")) if len(outer) < LONGEST_NAME else UNKNOWN
            case OwnModule(stem):
                return self._module_member(stem, name)
            case Defined(ast.ClassDef() as of):
                return self._class_member(OwnObject(of), name)
            case OwnObject():
                return self._class_member(owner, name)
            case LibraryObject(maker):
                return one(Member(name, maker))
            case Spelling():
                return one(Member(name, "builtins.str"))
        return one(Member(name))

    def _module_member(self, stem: str, name: str) -> Meanings:
        if name == "__builtins__":
            return one(Namespace(Imported("builtins")))
        file = self._code.load(stem)
        found = self.top_level(file, name) if file else None
        inner = name if stem == "." else f"{stem}/{name}"
        if self._code.exists(inner):
            return (found or frozenset()) | one(OwnModule(inner))
        is_library_name = stem in sys.stdlib_module_names or stem in library.CUSTOMARY_PREFIXES.values()
        if found is None and is_library_name:
            return one(Imported(f"{stem}.{name}"))  # the student's file may not have hidden the library of its name
        return found or UNKNOWN

    def _class_member(self, instance: OwnObject, name: str) -> Meanings:
        lineage = self.lineage(instance.of)
        for scope in lineage[1:] if instance.inherited_only else lineage:
            if bindings := scope.final_bindings(name):
                return self._bound(bindings)
            if targets := self._attributes_set_in(scope.node).get(name):
                return union(map(self.meanings, targets[:MOST_MEANINGS]))
        bases = [base for scope in lineage for base in getattr(scope.node, "bases", [])]
        containers = [full for base in bases for full in self.library_names(base) if library.is_builtin_type(full)]
        if containers:
            return one(Member(name, containers[0]))
        return UNKNOWN if instance.inherited_only else one(Member(name))

    def _attributes_set_in(self, of: ast.AST) -> dict[str, list[ast.AST]]:
        if of not in self._assigned:
            self._assigned[of] = defaultdict(list)
            for node in self._code.walk(of):
                match node:
                    case ast.Attribute(ast.Name("self"), name, ast.Store()):
                        self._assigned[of][name].append(node)
        return self._assigned[of]

    def _item(self, owner: Meaning, key: ast.expr) -> Meanings:
        """Give what `owner[key]` may stand for."""
        if isinstance(owner, Namespace):
            return self._by_name(owner.module, key) if owner.module else self._module_by_name(key)
        return one(owner) if isinstance(owner, LibraryObject) and isinstance(key, ast.Slice) else UNKNOWN

    def _result(self, callee: Meaning, call: ast.Call) -> Meanings:
        """Give what a call may return."""
        match callee, call.args:
            case Defined(ast.ClassDef() as of), _:
                return one(OwnObject(of))
            case Imported("builtins.getattr"), [owner, name, *_]:
                return union(self._by_name(meaning, name) for meaning in self.meanings(owner))
            case Imported("operator.attrgetter"), [name, *_] if self._spellings(name):
                return union(one(Getter(text)) for text in self._spellings(name))
            case Getter(attribute), [owner]:
                return union(self.attribute(meaning, attribute) for meaning in self.meanings(owner))
            case Imported("operator.methodcaller" | "operator.attrgetter"), [name, *_]:
                return self._by_name(None, name)
            case Imported("builtins.vars"), [owner]:
                return union(self.attribute(meaning, "__dict__") for meaning in self.meanings(owner))
            case Imported("builtins.globals"), []:
                return one(Namespace(OwnModule(self._code.file_of(call).path.removesuffix(".py"))))
            case Imported("builtins.super"), _:
                classes = (node for node in self._code.file_of(call).ancestors(call) if isinstance(node, ast.ClassDef))
                return next((one(OwnObject(of, inherited_only=True)) for of in classes), UNKNOWN)
            case Imported(importer), [name, *others] if importer in IMPORTERS:
                gives_package = importer.endswith("__import__") and not others and not call.keywords
                return self._module_by_name(name, gives_package)
            case Imported(maker), _ if maker in library.RESULT_TYPES:
                return one(LibraryObject(library.RESULT_TYPES[maker]))
            case Member(method, owner), _ if f"{owner}.{method}" in library.RESULT_TYPES:
                return one(LibraryObject(library.RESULT_TYPES[f"{owner}.{method}"]))
            case Imported(maker), _ if _makes_library_object(maker):
                return one(LibraryObject(maker))
            case Member("get" | "__getitem__"), [key, *_] if isinstance(call.func, ast.Attribute):
                return union(self._item(owner, key) for owner in self.meanings(call.func.value))
            case Member("__getattribute__"), [name] if isinstance(call.func, ast.Attribute):
                return union(self._by_name(owner, name) for owner in self.meanings(call.func.value))
        return UNKNOWN

    def _by_name(self, owner: Meaning, name: ast.expr) -> Meanings:
        """Give what `getattr(owner, name)` may stand for."""
        if texts := self._spellings(name):
            return union(self.attribute(owner, text) for text in texts)
        searched = self.computed[self._open[-1]]  # this notes the lookup as computed, even if nothing is added
        if isinstance(owner, Imported):
            searched.add(owner.name)
        return UNKNOWN

    def _module_by_name(self, name: ast.expr, gives_package: bool = False) -> Meanings:
        """Give the module that is imported by a name. With `gives_package`, give its top-level package instead."""
        texts = self._spellings(name)
        if not texts:
            self.computed[self._open[-1]].add("")
        modules = [text.partition(".")[0] if gives_package else text for text in texts]
        return union(one(self._module(module, 0, self._code.file_of(name))) for module in modules)

    def _spellings(self, node: ast.expr) -> list[str]:
        """Give the strings that an expression may be, or none unless all of them are known."""
        if isinstance(node, ast.Name) and node.id == "__name__":
            return [self._code.file_of(node).path.removesuffix(".py").replace("/", ".")]
        meanings = self.meanings(node)
        texts = [meaning.text for meaning in meanings if isinstance(meaning, Spelling)]
        return texts if len(texts) == len(meanings) else []


def _joined(first: Meaning, second: Meaning) -> Meanings:
    """Give what `first + second` stands for, if both are known strings."""
    if isinstance(first, Spelling) and isinstance(second, Spelling) and len(first.text) < LONGEST_NAME:
        return one(Spelling(first.text + second.text[:LONGEST_NAME]))
    return UNKNOWN


def _makes_library_object(maker: str) -> bool:
    """Say whether a call surely returns a library's object. `max` or `deepcopy` may return one of the student's."""
    package = maker.partition(".")[0]
    is_standard_class = package in sys.stdlib_module_names and library.is_class(maker)
    return is_standard_class or package in ("numpy", "pandas")
