"""Reads a type hint as a domain. Where the hint is loose, the task's examples fill it in, or else a guess does."""

import collections
import collections.abc as abc
import dataclasses
import datetime
import enum
import functools
import inspect
import sys
import types
import typing
from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Any, Literal, get_args, get_origin

import numpy as np

from bellmark.values.drawing import functions
from bellmark.values.drawing.annotations import Shape
from bellmark.values.drawing.arrays import NumericArrays
from bellmark.values.drawing.class_hints import ClassReader
from bellmark.values.drawing.conditions import compile_with_source
from bellmark.values.drawing.constraints import Bounds, Constraints
from bellmark.values.drawing.containers import Collections, FixedSequences, Mappings, Records
from bellmark.values.drawing.domain import (
    LOOSE,
    Converted,
    Deferred,
    Domain,
    Either,
    Filtered,
    InputClues,
    Options,
    Undrawable,
)
from bellmark.values.drawing.dtypes import dtype_of, entries_of
from bellmark.values.drawing.nested.choices import Choices, Rows, are_all_stated, known_cells, known_codes, known_words
from bellmark.values.drawing.nested.families import FamilyFinder
from bellmark.values.drawing.nested.grammar import GrammarReader
from bellmark.values.drawing.nested.names import NAME, Names, Namespaces
from bellmark.values.drawing.numbers import NOUNS, BoundedNumbers, Dates
from bellmark.values.drawing.objects import Constructions, Functions
from bellmark.values.drawing.samples import (
    CONTAINERS,
    is_function,
    is_tree,
    items_of,
    of_type,
    signature_of,
    types_of,
    values_under,
)
from bellmark.values.drawing.text.free import Strings
from bellmark.values.drawing.text.reading import is_narrowed, read_text
from bellmark.values.drawing.trees import ListTrees, labels_of

DATES = (datetime.date, datetime.datetime, datetime.time, datetime.timedelta)
# The types that are drawn for each hint of a collection.
COLLECTIONS: dict[Any, tuple[type, ...]] = {
    list: (list,), set: (set,), frozenset: (frozenset,), abc.Sequence: (list, tuple), abc.MutableSequence: (list,),
    abc.Iterable: (list,), abc.Collection: (list,), abc.Set: (set,), abc.MutableSet: (set,),
}  # fmt: skip
MAPPINGS = (dict, abc.Mapping, abc.MutableMapping)
POSITIVE = Bounds(low=1)


class Nested:
    """A guess that stands for integers and lists of them, to any depth."""


class HintReader:
    """Reads the hint of one parameter."""

    def __init__(
        self, clues: InputClues, names: dict[str, Any], own: Collection[type], guess: Any, namespaces: Namespaces
    ) -> None:
        """Quoted hints are looked up in `names`. `own` are the classes that students write.

        `guess` is the hint to use for a loose part that no example fills in. All the parameters of a function share
        the `namespaces`.
        """
        self._clues, self._names, self._guess, self._own = clues, names, guess, own
        self._namespaces = namespaces
        # The recursive types that are being read.
        self._open: dict[Any, Domain] = {}
        self.has_guessed = False
        # The domain is narrower than the plain hint says, so the task has to describe it.
        self.is_narrowed = False
        # Its values may hold objects of the course's classes.
        self.has_objects = False

    def read(self, hint: Any, samples: Sequence[Any] = (), metadata: Sequence[Any] = ()) -> Domain:
        """Return a hint's domain, or raise Undrawable.

        `samples` are the values that the examples have in this place, and `metadata` the annotations that apply to it.
        """
        origin = get_origin(hint)
        if origin is Annotated:
            return self.read(hint.__origin__, samples, [*hint.__metadata__, *metadata])
        if isinstance(hint, str | typing.ForwardRef) or type(origin or hint).__name__ == "TypeAliasType":
            return self._alias(hint, samples, metadata)
        if hint is Nested:
            return self._recursive(Nested, lambda: self.read(int | list[Nested]))
        if isinstance(hint, typing.NewType):
            return self.read(hint.__supertype__, samples, metadata)
        if isinstance(hint, typing.TypeVar):
            return self.read(hint.__bound__ or (*hint.__constraints__, Any)[0], samples, metadata)
        if origin in (typing.Required, typing.NotRequired, typing.Final):
            return self.read(get_args(hint)[0], samples, metadata)
        if origin in (typing.Union, types.UnionType):
            return Either([self.read(member, samples, metadata) for member in get_args(hint)])
        if hint in LOOSE:
            return self._loose(samples, metadata)
        if hint in (None, type(None)):
            return Options([None])
        constraints = Constraints.of(metadata)
        self.is_narrowed |= constraints != Constraints()
        domain = self._concrete(origin or hint, get_args(hint), samples, constraints)
        for predicate in constraints.predicates:
            domain = Filtered(domain, predicate)
        return domain

    def _concrete(self, cls: Any, args: tuple[Any, ...], samples: Sequence[Any], constraints: Constraints) -> Domain:
        """Read a hint that names a class. `args` are what it has in square brackets."""
        if constraints.bounds and cls not in (*NOUNS, *DATES, np.ndarray):
            raise Undrawable("a range suits a number, a date or an array. For the items of a list, mark their hint")
        if cls is int and not constraints.bounds and (codes := known_codes(samples, self._clues)):
            self.is_narrowed = True
            return Choices(codes, samples)
        if cls in NOUNS:
            return BoundedNumbers(cls, constraints.bounds, self._clues, samples)
        if cls is str:
            return self._strings(of_type(str, samples), constraints)
        if cls in DATES:
            return Dates(cls, constraints.bounds)
        if cls is Literal or cls is bool:
            values = args or (False, True)
            return Choices(values, list(filter(Options(values).holds, samples)))
        if (
            cls in CONTAINERS
            and _says_nothing(cls, args)
            and constraints == Constraints()
            and any(of_type(cls, samples))
        ):
            return self._sampled(of_type(cls, samples))
        if cls is tuple:
            return self._tuple(args, [each for each in samples if isinstance(each, tuple)], constraints)
        if cls in COLLECTIONS:
            options = [self._collection(each, args, samples, constraints) for each in COLLECTIONS[cls]]
            return options[0] if len(options) == 1 else Either(options)
        if cls in MAPPINGS:
            return self._mapping(args, [each for each in samples if isinstance(each, dict)], constraints)
        if cls is np.ndarray:
            return self._array(args, [each for each in samples if isinstance(each, np.ndarray)], constraints)
        return self._library_type(cls, args, samples, constraints) or self._course_type(cls, samples)

    def _library_type(
        self, cls: Any, args: tuple[Any, ...], samples: Sequence[Any], constraints: Constraints
    ) -> Domain | None:
        """Read the hint of another class of the standard library or NumPy, if it is one that can be drawn."""
        if cls is collections.deque:
            return Converted(self._collection(list, args, samples, constraints), cls, cls, list)
        if cls in (collections.Counter, collections.OrderedDict):
            counts = (*(args or [str]), Annotated[int, POSITIVE]) if cls is collections.Counter else args
            return Converted(self._concrete(dict, counts, samples, constraints), cls, cls, dict)
        if cls is bytes:
            texts = [each.decode("latin-1") for each in samples if type(each) is bytes]
            return Converted(
                Strings(constraints, self._clues, texts), str.encode, cls, lambda data: data.decode("latin-1")
            )
        if cls is complex:
            parts = self.read(tuple[float, float])
            return Converted(parts, lambda pair: complex(*pair), cls, lambda number: (number.real, number.imag))
        if cls in (abc.Iterator, abc.Generator):
            return Constructions("builtins:iter", [self._collection(list, args[:1], samples, constraints)], "iterator")
        if cls is np.random.Generator:
            return Constructions("numpy.random:default_rng", [], "generator")
        if getattr(cls, "__module__", "") == "random":
            return Constructions("random:Random", [self.read(Annotated[int, POSITIVE])], "generator")
        return _functions(args, samples) if cls is abc.Callable else None

    def _course_type(self, cls: Any, samples: Sequence[Any]) -> Domain:
        if isinstance(cls, type) and issubclass(cls, enum.Enum):
            return Options(list(cls))
        module = str(getattr(cls, "__module__", "")).partition(".")[0]
        is_installed = "-packages" in str(getattr(sys.modules.get(module), "__file__", ""))
        if not isinstance(cls, type) or module in sys.stdlib_module_names or is_installed:
            raise Undrawable(f"Bellmark cannot make a {getattr(cls, '__name__', cls)} by itself")
        if cls.__module__ in sys.modules:  # its fields may have quoted hints
            self._names = vars(sys.modules[cls.__module__]) | self._names
        if typing.is_typeddict(cls):
            return self._recursive(cls, lambda: self._typed_dict(cls, samples))
        reader = ClassReader(cls, self.read, self._unquoted)
        if cls in self._own:
            return self._recursive(cls, reader.constructions)
        self.has_objects = True
        return self._recursive(cls, lambda: reader.instances([each for each in samples if type(each) is cls]))

    def _alias(self, hint: Any, samples: Sequence[Any], metadata: Sequence[Any]) -> Domain:
        key = getattr(hint, "__forward_arg__", hint)
        return self._recursive(key, lambda: self.read(self._meaning(hint), samples, metadata))

    def _meaning(self, hint: Any) -> Any:
        """Give what a quoted hint or a `type` statement stands for."""
        text = getattr(hint, "__forward_arg__", hint)
        if not isinstance(text, str):
            return text.__value__[get_args(text)] if get_args(text) else text.__value__
        try:
            return eval(compile_with_source(text, f"<hint {text}>", "eval"), self._names)
        except Exception as error:
            raise Undrawable(f"its hint {text} cannot be read: {error}") from None

    def _recursive(self, key: Any, read: Callable[[], Domain]) -> Domain:
        """Read a type that may mention itself. Each such mention becomes a placeholder for the result."""
        if key in self._open:
            return self._open[key]
        self._open[key] = deferred = Deferred()
        deferred.target = read()
        del self._open[key]
        return deferred.target

    def _loose(self, samples: Sequence[Any], metadata: Sequence[Any]) -> Domain:
        """Read a hint that names no type, from the samples or else from the guess."""
        self.is_narrowed = True
        samples = [list(sample) if type(sample) is range else sample for sample in samples]
        kinds = types_of(samples)
        if not kinds:
            return self._guessed(metadata)
        if kinds == [type(None)]:
            return Either([self._guessed(metadata), Options([None])])
        if not metadata and not set(kinds).isdisjoint(CONTAINERS):
            return self._sampled(samples, may_be_leaf=True)
        members = [self.read(kind, samples, metadata if len(kinds) == 1 else ()) for kind in kinds]
        return members[0] if len(members) == 1 else Either(members)

    def _sampled(self, samples: Sequence[Any], may_be_leaf: bool = False) -> Domain:
        """Read lists, tuples and dicts from their samples alone."""
        self.is_narrowed = True
        are_trees = all(map(is_tree, samples)) and any(len(sample) > 1 for sample in samples)
        if are_trees and not self._clues.words.isdisjoint(("tree", "branches")):
            return ListTrees(self.read(Any, [label for tree in samples for label in labels_of(tree)]))
        return GrammarReader(self._clues, self._namespaces, functools.partial(self.read, Any)).read(
            samples, may_be_leaf
        )

    def _strings(self, samples: list[str], constraints: Constraints) -> Domain:
        """Read a string. One that the examples have in a container may be a choice among known words, or a name."""
        is_inner = constraints == Constraints() and self._namespaces.are_in_containers(samples)
        words = known_words(samples, self._clues) if is_inner else []
        if words and are_all_stated(samples, self._clues) and not self._clues.structure.allows_other_values:
            self.is_narrowed = True
            return Choices(words, samples)
        if is_inner and (cells := known_cells(samples, self._clues)):
            self.is_narrowed = True
            return Rows(Choices(cells, list("".join(samples))))
        texts = read_text(constraints, self._clues, samples)
        self.is_narrowed |= is_narrowed(texts)
        if words or (is_inner and all(map(NAME.fullmatch, samples))):
            return Names(texts, [*samples, *words], self._namespaces)
        return texts

    def _guessed(self, metadata: Sequence[Any]) -> Domain:
        self.has_guessed = True
        guess, self._guess = self._guess, int  # for any loose part of the guess itself
        domain = self.read(guess, (), metadata)
        self._guess = guess
        return domain

    def _collection(self, cls: type, args: tuple[Any, ...], samples: Sequence[Any], constraints: Constraints) -> Domain:
        items = items_of(samples)
        item_hint = args[0] if args else Any
        # Of nested lists, the later sizes of a shape and the sum of a row are constraints on the items.
        item_metadata: list[Any] = []
        if constraints.shape and constraints.shape.sizes[1:]:
            item_hint = item_hint if args else list
            item_metadata.append(Shape(*constraints.shape.sizes[1:]))
        has_rows = bool(item_metadata) or get_origin(item_hint) in COLLECTIONS
        if constraints.sums_to_one and has_rows:
            if constraints.sums_to_one.axis not in (-1, 1):
                raise Undrawable("in nested lists, only each row can sum to 1. Use an array")
            item_metadata.append(constraints.sums_to_one)
            constraints = dataclasses.replace(constraints, sums_to_one=None)
        if item_hint in LOOSE and not items and cls in (set, frozenset):
            item_hint = self._guess if self._guess in (int, str) else int
        if item_hint in LOOSE and constraints.sums_to_one:
            item_hint = float
        return Collections(cls, self.read(item_hint, items, item_metadata), constraints)

    def _tuple(self, args: tuple[Any, ...], samples: list[Any], constraints: Constraints) -> Domain:
        if not args or args[-1] is ...:
            return self._collection(tuple, args[:1], samples, constraints)
        rows = [sample for sample in samples if len(sample) == len(args)]
        return FixedSequences(tuple, [self.read(hint, [row[at] for row in rows]) for at, hint in enumerate(args)])

    def _mapping(self, args: tuple[Any, ...], samples: list[Any], constraints: Constraints) -> Domain:
        key, value = args or (Any, Any)
        keys = [each for sample in samples for each in sample]
        if FamilyFinder(self._clues).are_records(list(filter(None, samples))):
            self.is_narrowed = True
            fields = {name: self.read(value, values_under(name, samples)) for name in dict.fromkeys(keys)}
            optional = [name for name in fields if not all(name in sample for sample in samples)]
            return Records(fields, optional)
        values = [each for sample in samples for each in sample.values()]
        return Mappings(
            self.read(str if key in LOOSE and not keys else key, keys), self.read(value, values), constraints
        )

    def _array(self, args: tuple[Any, ...], samples: list[Any], constraints: Constraints) -> Domain:
        dtype = dtype_of(args, samples, constraints)
        numbers = [each for sample in samples for each in sample.ravel().tolist()]
        entry = entries_of(dtype, constraints.bounds, self._clues, numbers)
        self.is_narrowed = True
        axes = sorted({sample.ndim for sample in samples} - {0})
        if not axes and not constraints.shape:
            self.has_guessed = True
            axes = [2 if get_origin(self._guess) is list else 1]
        counts = [0] if constraints.shape else axes
        options = [NumericArrays(dtype, entry, count, constraints, self._clues) for count in counts]
        return options[0] if len(options) == 1 else Either(options)

    def _typed_dict(self, cls: Any, samples: Sequence[Any]) -> Domain:
        dicts = [sample for sample in samples if isinstance(sample, dict)]
        hints = cls.__annotations__.items()
        fields = {name: self.read(hint, values_under(name, dicts)) for name, hint in hints}
        return Records(fields, cls.__optional_keys__)

    def _unquoted(self, hint: Any) -> Any:
        return self._unquoted(self._meaning(hint)) if isinstance(hint, str | typing.ForwardRef) else hint


def _says_nothing(cls: type, args: tuple[Any, ...]) -> bool:
    """Say whether the arguments of a hint leave a container's contents open, as in `dict[str, Any]`."""
    if cls is dict:
        return not args or (args[0] in (str, *LOOSE) and args[1] in LOOSE)
    return not args or (cls is list and args[0] in LOOSE)


def _functions(args: tuple[Any, ...], samples: Sequence[Any]) -> Domain:
    """Read a `Callable`. If it does not state its parameters, the functions of the examples show them."""
    if args and args[0] is not ...:
        takes, gives = args
        wanted = [[int if hint in LOOSE or isinstance(hint, typing.TypeVar) else hint for hint in (*takes, gives)]]
    else:
        wanted = [signature_of(sample) for sample in samples if is_function(sample)] or [[int, int]]
    offered = inspect.getmembers(functions, inspect.isfunction)
    names = [name for name, function in offered if list(function.__annotations__.values()) in wanted]
    if not names:
        raise Undrawable("Bellmark has no functions of that type to pass")
    return Functions([f"{functions.__name__}:{name}" for name in names])
