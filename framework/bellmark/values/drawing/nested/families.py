"""Tells which kind of container the samples in one place are, and which containers inside them are of that kind too."""

from collections.abc import Sequence
from typing import Any

from bellmark.values.drawing.domain import InputClues, Options
from bellmark.values.drawing.nested.choices import are_all_stated, known_words
from bellmark.values.drawing.samples import (
    CONTAINERS,
    are_records,
    children_of,
    descendants_of,
    is_end,
    of_type,
    pattern_of,
    scalars_in,
    values_under,
)

DEPTH_WORDS = ("depth", "deeply", "arbitrarily", "recursively")
# The words by which a task says that tuples or lists have a certain length, or that they begin with a label.
LENGTH_WORDS = {
    2: ("pair", "pairs", "binary", "point", "position", "coordinates", "cell"),
    3: ("triple", "triples", "binary", "three"),
    4: ("four",),
}
HEAD_WORDS = ("children", "branches", "subtrees", "followed")
GRID_WORDS = ("grid", "matrix", "board", "maze", "image", "column", "columns")
# A longer list of like items is no record, even if the task writes out something of that length.
LONGEST_ROW = 3


class FamilyFinder:
    """Each test takes containers of one type, and gives them with their kin, or nothing if they are another kind."""

    def __init__(self, clues: InputClues) -> None:
        self._clues, self._structure = clues, clues.structure
        self._tests_types = bool(clues.structure.tested_types)
        # A task may also say JSON of data that has one fixed shape. Its solution then has no need to test types.
        self.is_json = "json" in clues.words and self._tests_types
        can_descend = clues.structure.recurses or clues.structure.has_while_loop
        self._goes_deep = can_descend or not clues.words.isdisjoint(DEPTH_WORDS)

    def is_named(self, key: Any) -> bool:
        """Say whether the reference's code names a key."""
        is_constant = key in self._clues.texts and (len(key) > 1 or not key.isalnum())
        return key in self._structure.keys or is_constant

    def template(self, length: int) -> tuple[str, ...]:
        """Find the task's names for the places of a tuple of this length."""
        return next(
            (parts for parts in self._structure.templates if len(parts) == length and parts[0][0].isalpha()), ()
        )

    def tag_template(self, tag: str) -> tuple[str, ...]:
        """Find where the task writes out a tuple with this tag."""
        return next((parts for parts in self._structure.templates if parts[0][1:-1] == tag), ())

    def trie(self, own: list[Any]) -> list[Any]:
        """Find dicts that hold only more of themselves, apart from markers that the reference names."""
        levels = [own]
        while levels[-1]:
            if of_type(dict, levels[-1]) != levels[-1]:
                return []
            levels.append([value for each in levels[-1] for key, value in each.items() if not self.is_named(key)])
        levels.pop()
        members = [member for level in levels for member in level]
        markers = {key for member in members for key in member if self.is_named(key)}
        if len(markers) > 1 or len(levels) < 2 or any(descendants_of(values_under(key, members)) for key in markers):
            return []
        marked_levels = [level for level in levels if any(not markers.isdisjoint(each) for each in level)]
        is_irregular = len(marked_levels) > 1 or any(not marker.isalnum() for marker in markers)
        return members if is_irregular or (self._goes_deep and len(levels) > 2) or not markers else []

    def records(self, own: list[Any]) -> list[Any]:
        """Find dicts with fixed fields."""
        if not self.are_records(own):
            return []
        members = list(own)
        while kin := self._kin_of_records(members):
            members += kin
        return members

    def are_records(self, dicts: Sequence[Any]) -> bool:
        """Say whether dicts have fixed fields: the reference names one in each, or they are the rows of a table."""
        if not dicts or not all(type(each) is dict and all(type(key) is str for key in each) for each in dicts):
            return False
        if all(any(map(self.is_named, each)) for each in dicts):
            return True
        have_same_keys = len(dicts) > 1 and all(each.keys() == dicts[0].keys() for each in dicts)
        values = children_of(dicts)
        is_flat = not of_type(dict, values)
        return have_same_keys and is_flat and len(set(pattern_of(values)) - {type(None)}) > 1

    def _kin_of_records(self, members: list[Any]) -> list[Any]:
        """Find the records under a field that leads to more of the same kind, and that are no members yet."""
        names = list(dict.fromkeys(name for member in members for name in member))
        key_sets = [set(member) for member in members]
        for name in names:
            inner = self._nearest_records(values_under(name, members))
            new = [each for each in inner if not any(each is member for member in members)]
            is_repeated = any(name in each or set(each) in key_sets for each in inner)
            shares_fields = any(not each.keys().isdisjoint(names) for each in inner)
            tested = self._structure.optional_keys
            are_alternatives = name in tested and any(not tested.isdisjoint(each) for each in inner)
            if new and (is_repeated or ((shares_fields or are_alternatives) and self._structure.recurses)):
                return new
        return []

    def _nearest_records(self, values: list[Any]) -> list[Any]:
        found = []
        for value in values:
            found += [value] if self.are_records([value]) else self._nearest_records(children_of([value]))
        return found

    def tagged(self, own: list[Any], is_root: bool) -> list[Any]:
        """Find sequences that begin with one of the words that the reference tells apart."""
        cls = type(own[0])
        if cls is dict or not all(type(each[0]) is str for each in own):
            return []
        tags = [each[0] for each in own]
        known = known_words(tags, self._clues)
        if not known or not are_all_stated(tags, self._clues):
            return []
        is_known = Options(known).holds
        kin = [each for each in of_type(cls, descendants_of(own)) if each and is_known(each[0])]
        are_mere_words = any(is_known(item) for each in own for item in each[1:])
        is_flat_argument = is_root and not kin and not self._structure.recurses
        return [] if are_mere_words or is_flat_argument else own + kin

    def leaves_of_tagged(self, members: list[Any]) -> list[Any]:
        """List the scalars that stand for a whole expression, as 2 does in ("+", 2, ("-", 3))."""
        if not self._tests_types:
            return []  # the reference could not tell one from an expression
        operands = [list(member[1:]) for member in members]
        flat = [each for each in operands if len(each) > 1 and scalars_in(each) == each]
        if not flat:
            return scalars_in(item for each in operands for item in each)
        return [item for each in flat for item in each] + scalars_in(each[-1] for each in operands if len(each) > 1)

    def fixed(self, own: list[Any], is_root: bool) -> list[Any]:
        """Find sequences of one length, in which each place has its own meaning."""
        cls, length = type(own[0]), len(own[0])
        if cls is dict or any(len(each) != length for each in own):
            return []
        kin = self._kin_of_fixed(own)
        members, items = own + kin, children_of(own + kin)
        inner = list(filter(None, of_type(cls, items)))
        is_stated = bool(self.template(length)) or not self._clues.words.isdisjoint(LENGTH_WORDS.get(length, ()))
        has_ends = any(map(is_end, items))
        if inner and self._tests_types:
            is_uneven = any(len(each) != length for each in inner)
            is_one_mixture = len(set(pattern_of(scalars_in(items)))) == 1 and (is_uneven or not has_ends)
            if is_one_mixture and (is_uneven or not is_stated):
                return []  # they are nested freely
        if cls is list:
            is_row = not is_root and not kin and self._are_rows(own)
            is_tree = bool(kin) and (is_stated or has_ends or len(set(pattern_of(own[0]))) > 1)
            return members if is_tree or is_row or are_records(own) else []
        is_mixed = any(len(set(map(type, each))) > 1 for each in own)
        return members if kin or is_mixed or is_stated or len(own) > 2 or not is_root else []

    def _are_rows(self, own: list[Any]) -> bool:
        """Say whether lists of one length are records, such as [name, age] or [start, end], and no rows of a grid."""
        length, patterns = len(own[0]), set(map(pattern_of, own))
        if len(patterns) == 1 and len(set(*patterns) - {type(None)}) > 1 and not self._tests_types:
            return True
        if length > LONGEST_ROW:
            return False
        if length in self._structure.list_lengths:
            return True
        is_read_by_place = length in self._structure.record_lengths or (len(own) > 1 and bool(self.template(length)))
        return is_read_by_place and self._clues.words.isdisjoint(GRID_WORDS)

    def have_headers(self, own: list[Any]) -> bool:
        """Say whether lists are tables whose first row names the columns."""
        rows = children_of(own)
        if type(own[0]) is not list or not all(type(row) in (list, tuple) for row in rows):
            return False
        return "header" in self._clues.words and all(
            len(table) > 1 and len(set(map(len, table))) == 1 and set(map(type, table[0])) == {str} for table in own
        )

    def headed(self, own: list[Any]) -> list[Any]:
        """Find sequences that have a label, or several, followed by any number of more such sequences."""
        cls, members = type(own[0]), list(own)
        for member in members:  # which grows
            members += of_type(cls, children_of([member]))
        if cls is dict or len(members) == len(own) or not all(members) or len(set(map(len, members))) == 1:
            return []
        length = self.head_length(members)
        rest = [item for member in members for item in member[length:]]
        if self._tests_types:
            return members if length and not self._clues.words.isdisjoint(HEAD_WORDS) else []
        return members if length and of_type(cls, rest) == rest else []

    def head_length(self, members: list[Any]) -> int:
        """Count the first places, in which nested sequences all have one type. A later string may be a leaf instead."""
        for at, column in enumerate(zip(*members)):
            may_be_leaf = at > 0 and type(column[0]).__name__ in self._structure.tested_types
            if len(set(pattern_of(column))) > 1 or type(column[0]) is type(members[0]) or may_be_leaf:
                return at
        return min(map(len, members))

    def labels(self, members: list[Any]) -> tuple[str, ...]:
        """Name the places of sequences of one length. If all their scalars could be leaves, each is a branch."""
        length = len(members[0])
        has_one_scalar_type = len(set(map(type, scalars_in(children_of(members))))) == 1
        if has_one_scalar_type and self._tests_types and (length == 2 or not self.template(length)):
            return ("branch",) * length
        return self.template(length)

    def _kin_of_fixed(self, own: list[Any]) -> list[Any]:
        """Find the sequences inside these that are nodes of the same tree."""
        cls, patterns = type(own[0]), [pattern_of(each) for each in own]
        inner = [each for each in of_type(cls, descendants_of(own)) if len(each) == len(own[0])]

        def is_alike(sequence: Any) -> bool:
            places = list(zip(patterns[0], pattern_of(sequence)))
            clashes = [pair for pair in places if pair[0] is not pair[1] and not {cls, type(None)} & set(pair)]
            has_same_label = any(mine is theirs and mine is not cls for mine, theirs in places)
            # A list with no label in common may be the list of a node's children, which has that length by chance.
            return not clashes and (has_same_label or cls is tuple or set(patterns[0]) == {cls})

        kin = list(filter(is_alike, inner))
        has_same_pattern = any(pattern_of(each) in patterns for each in kin)
        has_ends = any(map(is_end, children_of(kin)))
        return kin if has_same_pattern or has_ends or self._tests_types else []

    def freely_nested(self, own: list[Any], beside: list[Any], is_root: bool) -> list[Any]:
        """Find containers in which any item may be a scalar or another container.

        `beside` are the scalars that the examples have in the same place as the containers.
        """
        members, items = self._with_plain_descendants(own), children_of(own)
        scalars_beside = {type(each) for each in beside if each is not None}
        if len(members) == len(own):
            is_mixed_json = self.is_json and is_root and type(own[0]) is dict and len(set(map(type, items))) > 1
            is_second_level = not scalars_beside.isdisjoint(map(type, items))
            return members if is_mixed_json or (is_second_level and self._tests_types and self._goes_deep) else []
        is_irregular = bool(scalars_beside) or any(each is not None for each in scalars_in(items))
        if is_irregular:
            is_shown_deep = not set(map(id, members)).isdisjoint(map(id, children_of(members[len(own) :])))
            is_nested = self._goes_deep or (is_shown_deep and self._tests_types)
        else:
            has_no_leaves = not scalars_in(descendants_of(own))  # so the reference has no types to test
            is_nested = self._goes_deep and (self._tests_types or has_no_leaves) and bool(of_type(type(own[0]), items))
        return members if is_nested or self.is_json else []

    def nested_like(self, own: list[Any], arguments: list[Any]) -> list[Any]:
        """For flat dicts, find the nested ones among the other arguments with which they share a key."""
        is_flat = of_type(dict, own) == own and not of_type(dict, children_of(own))
        descends_into_dicts = self._goes_deep and "dict" in self._structure.tested_types
        if not is_flat or not descends_into_dicts or self.are_records(own):
            return []
        keys = [key for each in own for key in each]
        nested = [each for each in of_type(dict, arguments) if of_type(dict, each.values())]
        return [each for each in nested if not each.keys().isdisjoint(keys)]

    def _with_plain_descendants(self, own: list[Any]) -> list[Any]:
        """Add the lists, tuples and dicts inside some containers that hold the same sort of items as they do."""
        members, cls = list(own), type(own[0])
        for member in members:  # which grows
            for item in children_of([member]):
                if self._is_plain(item, cls, members):
                    members.append(item)
                elif type(item) is tuple:
                    members += [each for each in of_type(cls, item) if self._is_plain(each, cls, members)]
        return members

    def _is_plain(self, item: Any, cls: type, members: list[Any]) -> bool:
        if type(item) not in CONTAINERS or self.are_records([item]):
            return False
        if type(item) is cls or (self.is_json and type(item) is not tuple):
            return True
        is_tested = type(item).__name__ in self._structure.tested_types
        known = set(pattern_of(children_of(members)))
        inside = pattern_of(children_of([item]))
        if type(item) is not tuple:
            return is_tested and (known.issuperset(inside) or cls in inside)
        is_named = is_tested or "tuples" in self._clues.words
        return is_named and known.union(CONTAINERS).issuperset(inside) and not self.template(len(item))
