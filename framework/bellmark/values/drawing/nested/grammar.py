"""Infers the shape of lists, tuples and dicts from samples: the values that a task's examples have in one place.

The containers in a place are sorted into a *family*, together with those inside them that are of the same kind. Each
part of the family is then read from all its members. A part that holds a member makes the domain recursive.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from bellmark.values.drawing.domain import Domain, Either, InputClues, Options
from bellmark.values.drawing.nested.choices import known_words
from bellmark.values.drawing.nested.families import FamilyFinder
from bellmark.values.drawing.nested.names import Keys, Names, Namespaces
from bellmark.values.drawing.nested.recursive import ContainerForm, DictForm, Nesting, SequenceForm
from bellmark.values.drawing.samples import (
    CONTAINERS,
    children_of,
    descendants_of,
    is_end,
    of_type,
    scalars_in,
    values_under,
)

# The words by which the names of a node's two branches differ.
SIDE = re.compile(r"left|right|first|second|yes|no\b|true|false|then|else|\d|^[lrabxy]$", re.IGNORECASE)
OPTIONAL_WORDS = ("may", "might", "optional", "optionally", "missing", "absent", "lacks")
# A sample of each type that nested data may hold, and the words by which a task says that it does.
FURTHER_TYPES: list[tuple[Any, tuple[str, ...]]] = [
    ([], ("lists",)),
    ((), ("tuples",)),
    ({}, ("dicts", "dictionaries")),
    ("ab", ("strings",)),
    (1, ("ints", "integers", "numbers")),
    (1.5, ("floats",)),
    (True, ("bools", "booleans")),
]
JSON_SCALARS = (None, False, 1, "ab")


class Operands(NamedTuple):
    """What follows a tag: some fixed places, and perhaps any number of further items."""

    places: tuple[Domain, ...]
    rest: Domain | None = None


class GrammarReader:
    """Reads the containers that the examples have for one parameter."""

    def __init__(self, clues: InputClues, namespaces: Namespaces, read_scalars: Callable[[list[Any]], Domain]) -> None:
        """`read_scalars` reads samples that are no lists, tuples or dicts."""
        self._clues, self._namespaces, self._read_scalars = clues, namespaces, read_scalars
        self._finder = FamilyFinder(clues)
        # The forms of the recursive families that are being read, by the ids of their members.
        self._open: dict[int, list[ContainerForm]] = {}
        # For each form of a tree's nodes, the domain of a branch.
        self._branches: dict[ContainerForm, Domain] = {}

    def read(self, samples: Sequence[Any], may_be_leaf: bool) -> Domain:
        """Read a whole value. If its hint allows that, a tree may be just a leaf, as any of its branches may."""
        arguments = self._namespaces.arguments
        is_root = any(sample is argument for sample in samples if type(sample) in CONTAINERS for argument in arguments)
        if is_root:
            samples = [*samples, *self._finder.nested_like(list(samples), arguments)]
        domain = self._place(samples, is_root)
        if may_be_leaf and isinstance(domain, Nesting):
            branch = self._branches.get(domain.forms[0])
            if branch and all(map(branch.holds, samples)):
                return branch
        return domain

    def _place(self, samples: Sequence[Any], is_root: bool = False) -> Domain:
        """Read all that the examples have in one place."""
        families = [self._open[id(sample)] for sample in samples if id(sample) in self._open]
        others = [sample for sample in samples if id(sample) not in self._open]
        scalars = scalars_in(others)
        leaves: list[Domain] = []
        for cls in CONTAINERS:
            own = of_type(cls, others)
            stands_for_nothing = not any(own) and (cls is tuple or len(own) < len(of_type(cls, samples)))
            family = self._family(own, scalars, is_root) if own and not stands_for_nothing else []
            flat = [each for form in family for each in [form.flat()] * form.weight]
            if all(flat):
                leaves += filter(None, flat)
            else:
                families.append(family)
            if not all(own) and not Nesting([family], []).holds(cls()):
                leaves.append(Options([cls()]))
        if not families and not leaves:
            return self._read_scalars(scalars)
        leaves += self._leaves(scalars)
        if families:
            return Nesting(families, leaves)
        return leaves[0] if len(leaves) == 1 else Either(leaves)

    def _leaves(self, scalars: list[Any]) -> list[Domain]:
        """Read the scalars that share a place with containers. None alone suggests no other scalar there."""
        given = [each for each in scalars if each is not None]
        leaves = [self._read_scalars(given)] if given else []
        return [*leaves, Options([None])] if len(given) < len(scalars) else leaves

    def _family(self, own: list[Any], beside: list[Any], is_root: bool) -> list[ContainerForm]:
        """Read containers of one type. `beside` are the scalars that the examples have in the same place."""
        finder, cls, filled = self._finder, type(own[0]), list(filter(None, own))
        only_joins_nodes = cls is list and all(id(item) in self._open for item in children_of(own))
        if not filled or only_joins_nodes:
            return [self._collection(own)]
        if finder.have_headers(filled):
            return [self._table(tables) for tables in _grouped(filled, lambda table: tuple(table[0]))]
        if members := finder.trie(filled):
            return [self._trie(members)]
        if members := finder.records(filled):
            return self._records(members, len(members) > len(filled), beside)
        if members := finder.tagged(filled, is_root):
            return self._tagged(members, len(members) > len(filled), beside)
        if members := finder.headed(filled):
            return [self._headed(members)]
        if members := finder.fixed(filled, is_root):
            return [self._fixed(members, len(members) > len(filled), beside)]
        if members := finder.freely_nested(own, beside, is_root):
            return [form for form in self._freely_nested(members, beside) if form.cls is cls]
        return [self._collection(own)]

    def _opened(self, members: list[Any], family: list[Any]) -> None:
        """Let the places that hold any of these members refer to the forms of their family."""
        self._open |= {id(member): family for member in members}

    def _collection(self, members: list[Any]) -> ContainerForm:
        form = self._new_collection(type(members[0]), members, is_node=False)
        form.rest = self._place(children_of(members))
        return form

    def _new_collection(self, cls: type, members: list[Any], is_node: bool) -> ContainerForm:
        if cls is not dict:
            return SequenceForm(cls, is_node)
        form = DictForm(is_node)
        form.key = self._keys([key for member in members for key in member])
        return form

    def _keys(self, keys: list[Any]) -> Domain:
        keys = keys or ["a", "b"]
        domain = self._place(keys)
        if isinstance(domain, Names) and all(key.isalnum() for key in keys):
            return Keys(domain, keys, self._clues, self._namespaces)
        return domain

    def _freely_nested(self, members: list[Any], beside: list[Any]) -> list[ContainerForm]:
        """Read containers that all hold the same mixture of scalars and containers."""
        items = children_of(members) + beside
        shown = members + descendants_of(members) + beside
        further = [sample for sample in self._further_samples() if not of_type(type(sample), shown)]
        classes = dict.fromkeys(type(each) for each in members + further if type(each) in CONTAINERS)
        forms = [self._new_collection(cls, of_type(cls, members), is_node=True) for cls in classes]
        for form in forms:
            self._opened(list(filter(None, of_type(form.cls, members))), [form])
        item = Nesting([forms], [Options(["", 0, 0.5])] if self._finder.is_json else [])
        if others := [each for each in items if type(each) not in classes or each] + scalars_in(further):
            item = item.joined(self._place(others))
        for form in forms:
            form.rest = item
            if self._finder.is_json:
                self._branches[form] = item
        return forms

    def _further_samples(self) -> list[Any]:
        """Make up a sample of each type that the task means nested data to hold, whether or not an example has it."""
        if self._finder.is_json:
            return [[], {}, *JSON_SCALARS]
        clues = self._clues

        def is_meant(sample: Any, words: tuple[str, ...]) -> bool:
            if type(sample).__name__ in clues.structure.tested_types and not clues.words.isdisjoint(words):
                return True
            # A rule for anything else may give instances, as in "anything else, such as a string".
            names = "|".join(word.removesuffix("s") for word in words)
            return clues.structure.allows_other_values and clues.text.says(rf"({names})s?\b")

        return [sample for sample, words in FURTHER_TYPES if is_meant(sample, words)]

    def _table(self, tables: list[Any]) -> ContainerForm:
        """Read tables with the same header. It stays as it is, and each column is read by itself."""
        form = SequenceForm(list, is_node=False)
        form.places = [Options([tables[0][0]])]
        form.rest = self._fixed([row for table in tables for row in table[1:]], is_recursive=False, beside=[]).flat()
        return form

    def _trie(self, members: list[Any]) -> ContainerForm:
        form = DictForm(is_node=True)
        keys = [key for member in members for key in member]
        form.optional = list(dict.fromkeys(filter(self._finder.is_named, keys)))
        for marker in form.optional:
            values = values_under(marker, members)
            is_constant = all(map(Options([True, None, "", {}]).holds, values))
            form.fields[marker] = Options(values[:1]) if is_constant else self._place(values)
        form.key = self._keys([key for key in keys if key not in form.optional])
        form.rest = Nesting([[form]], [])
        return form

    def _records(self, members: list[Any], is_recursive: bool, beside: list[Any]) -> list[ContainerForm]:
        """Read dicts with named fields. Each set of fields that the members have is a form of its own."""
        names = list(dict.fromkeys(name for member in members for name in member))
        self._namespaces.add_fields(names)
        optional = [name for name in names if self._is_optional(name, members)]
        variants = _grouped(members, lambda member: frozenset(member).difference(optional))
        forms = [DictForm(is_recursive) for _ in variants]
        if is_recursive:
            self._opened(members, forms)
        columns = {name: values_under(name, members) for name in names}
        fields = self._columns(columns, forms, beside, labels=dict(zip(names, names)))
        for form, variant in zip(forms, variants):
            form.optional = [name for name in optional if values_under(name, variant)]
            form.fields = {name: fields[name] for name in names if name in variant[0] or name in form.optional}
            for name in form.fields:
                if len(variants) > 1 and self._tells_apart(name, variants):
                    form.fields[name] = Options(list(dict.fromkeys(values_under(name, variant))))
        return list(forms)

    def _is_optional(self, name: str, members: list[Any]) -> bool:
        """Say whether a field may be left out, whichever others there are."""
        key_sets = [set(member) for member in members]
        if any(name in keys and keys - {name} in key_sets for keys in key_sets):
            return True
        clues = self._clues
        is_lacking_or_named = not all(name in keys for keys in key_sets) or name.lower() in clues.words
        is_read_with_care = name in clues.structure.optional_keys
        return is_lacking_or_named and is_read_with_care and not clues.words.isdisjoint(OPTIONAL_WORDS)

    def _tells_apart(self, name: str, variants: list[list[Any]]) -> bool:
        """Say whether a field is a tag: a known word that differs from one variant of a record to another."""
        columns = [values_under(name, variant) for variant in variants]
        if not all(column and of_type(str, column) == column for column in columns):
            return False
        words = [word for column in columns for word in dict.fromkeys(column)]
        return len(set(words)) == len(words) and bool(known_words(words, self._clues))

    def _headed(self, members: list[Any]) -> ContainerForm:
        form, length = SequenceForm(type(members[0]), is_node=True), self._finder.head_length(members)
        self._opened(members, [form])
        form.places = [self._place(column) for column in list(zip(*members))[:length]]
        form.rest = self._place([item for member in members for item in member[length:]])
        return form

    def _fixed(self, members: list[Any], is_recursive: bool, beside: list[Any]) -> ContainerForm:
        form = SequenceForm(type(members[0]), is_recursive)
        family = [form]
        if is_recursive:
            self._opened(members, family)
        columns = dict(enumerate(map(list, zip(*members))))
        labels = dict(enumerate(self._finder.labels(members)))
        form.places = list(self._columns(columns, family, beside, labels).values())
        return form

    def _columns(
        self, columns: dict[Any, list[Any]], forms: list[Any], beside: list[Any], labels: dict[Any, str]
    ) -> dict[Any, Domain]:
        """Read the fields or places of a family. All those that are branches of a tree get one domain.

        A branch holds a member in some example, or is labelled like one that does, or holds only what ends a tree.
        """
        branches = [key for key, column in columns.items() if any(self._is_of(forms, each) for each in column)]
        if not branches:
            return {key: self._place(column) for key, column in columns.items()}
        stems = {SIDE.sub("", labels[key]) for key in branches if key in labels}
        for key, column in columns.items():
            is_labelled_alike = key in labels and SIDE.sub("", labels[key]) in stems
            has_only_ends = all(is_end(each) and type(each) in (type(None), forms[0].cls) for each in column)
            if key not in branches and (is_labelled_alike or has_only_ends):
                branches.append(key)
        branch = self._place([each for key in branches for each in columns[key]] + beside)
        self._branches |= dict.fromkeys(forms, branch)
        return {key: branch if key in branches else self._place(column) for key, column in columns.items()}

    def _is_of(self, family: list[Any], sample: Any) -> bool:
        return self._open.get(id(sample)) is family

    def _tagged(self, members: list[Any], is_recursive: bool, beside: list[Any]) -> list[ContainerForm]:
        """Read sequences whose first item says what the others are. Tags that are used alike share a form."""
        family: list[ContainerForm] = []
        if is_recursive:
            self._opened(members, family)
        subtrees = [each for member in members for each in member[1:] if self._is_of(family, each)]
        alike = subtrees + self._finder.leaves_of_tagged(members) + beside if subtrees else []
        branch = self._place(alike) if alike else None

        def read(column: Sequence[Any]) -> Domain:
            is_branch = all(of_type(type(each), scalars_in(alike)) or self._is_of(family, each) for each in column)
            return branch if branch and is_branch else self._place(column)

        by_tag = {group[0][0]: self._operands(group, read) for group in _grouped(members, lambda member: member[0])}
        unseen = [tag for tag in known_words(list(by_tag), self._clues) if tag not in by_tag]
        by_tag |= {tag: self._operands_of_unseen(tag, by_tag) for tag in unseen}
        for tags in _grouped(list(by_tag), by_tag.get):
            form = SequenceForm(type(members[0]), is_recursive)
            form.places, form.rest = [Options(tags), *by_tag[tags[0]].places], by_tag[tags[0]].rest
            form.weight = len(tags)
            family.append(form)
        if branch:
            self._branches |= dict.fromkeys(family, branch)
        return family

    def _operands(self, group: list[Any], read: Callable[[Sequence[Any]], Domain]) -> Operands:
        """Read what follows one tag."""
        places = tuple(map(read, list(zip(*group))[1:]))
        template = self._finder.tag_template(group[0][0])
        if template:
            has_any_length = "..." in template
        else:
            are_alike = len(places) > 1 and len(set(places)) == 1
            has_any_length = are_alike and self._clues.structure.allows_any_length
        further = [each for member in group for each in member[len(places) + 1 :]]
        if further:
            return Operands(places, read(further))
        return Operands(places[:2], places[-1]) if has_any_length and places else Operands(places)

    def _operands_of_unseen(self, tag: str, seen: dict[str, Operands]) -> Operands:
        """Take the operands of the nearest tag that an example has. The task may show how many there are."""
        groups = (*self._clues.structure.compared, *self._clues.structure.quoted)
        nearest = [seen[each] for each in sorted(seen, key=lambda each: _distance(tag, each, groups))]
        count = len(self._finder.tag_template(tag)) - 1
        longest = max((each.places for each in nearest), key=len)
        if count < 0 or not longest:
            return nearest[0]
        if "..." in self._finder.tag_template(tag):
            return Operands(longest[:2], longest[-1])
        fitting = [each for each in nearest if len(each.places) == count]
        return Operands(fitting[0].places if fitting else (longest + longest[-1:] * count)[:count])


def _distance(first: str, second: str, groups: Sequence[Sequence[Any]]) -> int:
    """Measure how far apart the code or the task names two words, at the least."""
    shared = [group for group in groups if first in group and second in group]
    return min((abs(group.index(first) - group.index(second)) + len(group) for group in shared), default=100)


def _grouped(members: list[Any], key: Callable[[Any], Any]) -> list[list[Any]]:
    groups: dict[Any, list[Any]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    return list(groups.values())
