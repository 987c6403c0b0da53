"""pandas' DataFrames and Series. They match if their labels and cells do, in order, whatever their dtypes."""

import datetime
import importlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bellmark.text import counted
from bellmark.values.kind import ATOMS, Kind, Substitute, is_from, require
from bellmark.values.kinds.arrays import are_close
from bellmark.values.kinds.containers import as_list, paired
from bellmark.values.wrong import Wrong

if TYPE_CHECKING:
    from bellmark.values.compare import Comparison, Pair
    from bellmark.values.live import Reviver
    from bellmark.values.show import Writer


# How dates with no zone, and durations, are held in an array. A datetime holds nothing finer than microseconds.
TIME_DTYPES = {"M": np.dtype("M8[us]"), "m": np.dtype("m8[us]")}
ALL_ROWS = slice(None)


class Column(NamedTuple):
    """One column of cells, or one level of labels."""

    # An array for NumPy's numbers and times, else a list.
    cells: Any
    # The name of its dtype in pandas.
    dtype: str = "object"
    # For a categorical column: its categories, as a Column's parts, and whether they are ordered.
    categories: Any = None
    # For labels: their name, and the frequency of dates.
    name: Any = None
    frequency: Any = None

    def items(self, rows: slice = ALL_ROWS) -> list[Any]:
        """Give the cells of some rows as Python's own values."""
        cells = self.cells[rows]
        return cells if type(cells) is list else list(cells.tolist())


@dataclass(eq=False)
class Table:
    """A received DataFrame or Series. A Series has one column, whose label is the Series' name."""

    is_series: bool
    data: list[Column]
    # The labels of the rows and of the columns, with a Column for each level.
    index: list[Column]
    columns: list[Column]

    @property
    def row_count(self) -> int:
        return len(self.index[0].cells)

    def as_dict(self) -> dict[Any, Any] | None:
        """Give a Series as a dict, or None if its labels cannot be keys."""
        if not self.is_series or len(self.index) > 3:
            return None
        if not all(_is_safe_key(key) for level in self.index for key in level.items()):
            return None
        mapping = dict(zip(_labels(self.index), self.data[0].items()))
        return mapping if len(mapping) == self.row_count else None


@dataclass(frozen=True)
class Span:
    """A received Interval or Period."""

    name: str
    arguments: tuple[Any, ...]


class Tables(Kind):
    types = (Table,)

    def covers(self, cls: type) -> bool:
        return cls is Table or is_from(cls, "pandas", "DataFrame", "Series")

    def send(self, value: Any) -> Sequence[Any]:
        table = _table(value)
        data, index, columns = ([list(column) for column in part] for part in (table.data, table.index, table.columns))
        return table.is_series, data, index, columns

    def receive(self, *parts: Any) -> Any:
        is_series, *lists = parts
        data, index, columns = ([_received_column(*column) for column in part] for part in lists)
        require(index and columns)
        require(len({len(column.cells) for column in data + index}) == 1)
        require(all(len(level.cells) == len(data) for level in columns))
        require(len(data) == 1 or not is_series)
        return Table(bool(is_series), data, index, columns)

    def revive(self, value: Any, revive: "Reviver") -> Any:
        pandas = importlib.import_module("pandas")
        data = [_series(column, revive) for column in value.data]
        index = _index(value.index, revive)
        if value.is_series:
            return data[0].set_axis(index).rename(revive(value.columns[0].items()[0]))
        frame = pandas.DataFrame(dict(enumerate(data)), index=range(len(index)))
        return frame.set_axis(index).set_axis(_index(value.columns, revive), axis=1)

    def compare(self, got: Any, want: Any, at: "Comparison") -> "Iterable[Pair]":
        if want.is_series and not isinstance(got, Table):
            got = _as_series(got, want, at)
        if not isinstance(got, Table) or got.is_series != want.is_series:
            raise at.wrong_type(got, f"a {self.type_name(want)}")
        if at.identical and _settings(got, at) != _settings(want, at):
            raise at.differs(got, want)
        if not want.is_series:
            _compare_columns(_labels(got.columns), _labels(want.columns), at)
        _compare_rows(got, want, at)
        if at.exact_type:
            _compare_dtypes(got, want, at)
        return _differing_cells(got, want, at)

    def show(self, value: Any, write: "Writer") -> str:
        table = _table(value)
        shown_rows = slice(max(write.room, 0) + 1)
        names = _labels(table.columns)
        if table.is_series:
            arguments = [write(table.data[0].items(shown_rows))]
            if names[0] is not None:
                arguments.append(f"name={write(names[0])}")
        else:
            columns = ((f"{write(name)}: ", column.items(shown_rows)) for name, column in zip(names, table.data))
            arguments = [f"{{{', '.join(write.labelled(columns))}}}"]
        if not _is_default(table.index):
            arguments.append(f"index={write(_labels(table.index, shown_rows))}")
        return f"pd.{self.type_name(table)}({', '.join(arguments)})"

    def type_name(self, value: Any) -> str:
        return "Series" if value.is_series else "DataFrame"

    def plain(self, value: Any) -> Any:
        return value.data[0].items() if value.is_series else value


class Spans(Kind):
    types = (Span,)

    def covers(self, cls: type) -> bool:
        return cls is Span or is_from(cls, "pandas", "Interval", "Period")

    def send(self, value: Any) -> Sequence[Any]:
        if isinstance(value, Span):
            return value.name, *value.arguments
        if hasattr(value, "closed"):
            return "Interval", value.left, value.right, value.closed
        return "Period", str(value), value.freqstr

    def receive(self, *parts: Any) -> Any:
        require(type(parts[0]) is str and parts[0] in ("Interval", "Period"))
        hash(parts)  # it may be used as a key, so unhashable parts are refused
        return Span(parts[0], parts[1:])

    def revive(self, value: Any, revive: "Reviver") -> Any:
        pandas = importlib.import_module("pandas")
        arguments = [pandas.Timestamp(each) if hasattr(each, "year") else each for each in value.arguments]
        return getattr(pandas, value.name)(*arguments)

    def show(self, value: Any, write: "Writer") -> str:
        name, *arguments = self.send(value)
        return f"pd.{name}({', '.join(write.each(arguments))})"


class MissingCells(Substitute):
    """pandas' NA and NaT, which arrive as None."""

    def covers(self, cls: type) -> bool:
        return is_from(cls, "pandas", "NAType", "NaTType")

    def substitute(self, value: Any) -> Any:
        return None


def _table(value: Any) -> Table:
    """Give a live DataFrame or Series as a Table."""
    if isinstance(value, Table):
        return value
    if value.ndim == 1:
        return Table(True, [_column(value)], _levels(value.index), [Column([value.name])])
    return Table(False, [_column(cells) for _, cells in value.items()], _levels(value.index), _levels(value.columns))


def _levels(index: Any) -> list[Column]:
    levels = [index.get_level_values(i) for i in range(index.nlevels)]
    return [_column(level)._replace(name=level.name, frequency=getattr(level, "freqstr", None)) for level in levels]


def _column(cells: Any) -> Column:
    dtype = cells.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biufc":
        return Column(cells.to_numpy(), str(dtype))
    if isinstance(dtype, np.dtype) and dtype.kind in TIME_DTYPES:
        return Column(cells.to_numpy().astype(TIME_DTYPES[dtype.kind]), str(dtype))
    categories = [list(_column(dtype.categories)), bool(dtype.ordered)] if str(dtype) == "category" else None
    return Column(cells.tolist(), str(dtype), categories)


def _received_column(cells: Any, dtype: Any, *settings: Any) -> Column:
    require(type(dtype) is str)
    if type(cells) is not list:
        require(type(cells) is np.ndarray and cells.ndim == 1)
        require(cells.dtype.kind in "biufc" or cells.dtype in TIME_DTYPES.values())
    return Column(cells, dtype, *settings)


def _series(column: Column, revive: "Reviver") -> Any:
    """Make a live Series from a column."""
    pandas = importlib.import_module("pandas")
    dtype: Any = column.dtype
    if column.categories:
        categories, ordered = column.categories
        dtype = pandas.CategoricalDtype(pandas.Index(_series(Column(*categories), revive)), ordered)
    return pandas.Series(revive(column.cells), dtype=dtype)


def _index(levels: list[Column], revive: "Reviver") -> Any:
    """Make a live Index from levels of labels."""
    pandas = importlib.import_module("pandas")
    names = [revive(level.name) for level in levels]
    if len(levels) > 1:
        return pandas.MultiIndex.from_arrays([_series(level, revive) for level in levels], names=names)
    if levels[0].dtype == "int64" and _is_default(levels):
        return pandas.RangeIndex(len(levels[0].cells), name=names[0])
    labels = _series(levels[0], revive)
    index = pandas.Index(labels, dtype=labels.dtype, name=names[0], tupleize_cols=False)
    return type(index)(index, freq=levels[0].frequency) if levels[0].frequency else index


def _labels(levels: list[Column], rows: slice = ALL_ROWS) -> list[Any]:
    """Give the labels of some rows: tuples if there are several levels, and None for a missing one."""
    labels = [[None if _is_missing(label) else label for label in level.items(rows)] for level in levels]
    return labels[0] if len(levels) == 1 else list(zip(*labels))


def _comparable_dtype(dtype: str) -> str:
    """Give a dtype's name without what differs between versions of pandas: the unit of times, and how text is held."""
    return "object" if dtype in ("str", "string") else dtype.partition("[")[0]


def _is_default(index: list[Column]) -> bool:
    """Say whether the rows are simply numbered from 0."""
    cells = index[0].cells
    if not len(cells):
        return True
    if len(index) > 1:
        return False
    if type(cells) is np.ndarray:
        return cells.dtype.kind in "iu" and np.array_equal(cells, np.arange(len(cells)))
    return all(type(label) is int and label == position for position, label in enumerate(cells))


def _is_missing(cell: Any) -> bool:
    return cell is None or (type(cell) is float and cell != cell)


def _is_safe_key(key: Any) -> bool:
    """Say whether a label can go into a dict. Long integers cannot, since they can be chosen to collide."""
    return key.bit_length() < 32 if type(key) is int else type(key) in (*ATOMS, datetime.date, datetime.datetime)


def _settings(table: Table, at: "Comparison") -> list[str]:
    """Describe what a comparison of labels and cells leaves out, such as dtypes and the names of indexes."""
    described = [f"{each.dtype} {at.show(each.name)}" for each in table.data + table.index + table.columns]
    return [*described, at.show(_labels(table.columns))]


def _as_series(got: Any, want: Table, at: "Comparison") -> Table:
    """Read a dict as a Series, or a list if the expected rows are simply numbered."""
    if isinstance(got, dict):
        return Table(True, [Column(list(got.values()))], [Column(list(got))], want.columns)
    if not _is_default(want.index):
        raise at.wrong_type(got, "a Series")
    return Table(True, [Column(as_list(got, want.row_count, at, "a Series"))], want.index, want.columns)


def _compare_columns(got: list[Any], want: list[Any], at: "Comparison") -> None:
    if not at.matches(got, want):
        paired(got, want, "columns", at)  # this raises if a column is missing or extra
        raise Wrong(f"{at.place} has its columns in the order {at.show(got, 200)}, not {at.show(want, 200)}.")


def _compare_rows(got: Table, want: Table, at: "Comparison") -> None:
    """Raise Wrong unless the rows have the same labels, in the same order."""
    if got.row_count != want.row_count:
        raise Wrong(f"{at.place} should have {counted(want.row_count, 'row')}, but has {got.row_count}.")
    if len(got.index) == len(want.index) and all(map(_are_plainly_equal, got.index, want.index)):
        return
    theirs, ours = _labels(got.index), _labels(want.index)
    if at.matches(theirs, ours):
        return
    row = next(i for i in range(len(ours)) if not at.matches(theirs[i], ours[i]))
    labels = f"has the label {at.show(theirs[row])}, but should have {at.show(ours[row])}"
    advice = "Check which rows you keep, their order, and the index."
    if _is_default(want.index):
        advice = "The rows should be numbered afresh, from 0."
    raise Wrong(f"{at.place.part(f'The row at position {row}')} {labels}. {advice}")


def _compare_dtypes(got: Table, want: Table, at: "Comparison") -> None:
    for name, theirs, ours in zip(_labels(want.columns), got.data, want.data):
        if _comparable_dtype(theirs.dtype) != _comparable_dtype(ours.dtype):
            place = at.place if want.is_series else at.place.part(f"Column {at.show(name)}")
            raise Wrong(f"{place} should have the dtype {ours.dtype}, but has {theirs.dtype[:80]}.")


def _differing_cells(got: Table, want: Table, at: "Comparison") -> "Iterator[Pair]":
    """Give the pairs of cells that need a closer look, column by column."""
    whole = at.place
    for name, theirs, ours in zip(_labels(want.columns), got.data, want.data):
        rows = _rows_that_may_differ(theirs, ours, at)
        if not rows:
            continue
        in_column = "" if want.is_series else f", column {at.show(name)}"
        cells, wanted = theirs.items(), ours.items()
        for row in rows:
            cell, other = cells[row], wanted[row]
            is_equal = type(cell) is type(other) and type(cell) in ATOMS and cell == other
            if not is_equal and not (_is_missing(cell) and _is_missing(other)):
                (label,) = _labels(want.index, slice(row, row + 1))
                yield cell, other, whole.part(f"Row {at.show(label)}{in_column}")


def _rows_that_may_differ(got: Column, want: Column, at: "Comparison") -> Sequence[int]:
    """Give the positions of all cells but those that a quick test of whole columns shows to match."""
    if _are_plainly_equal(got, want):
        return ()
    theirs, ours = got.cells, want.cells
    are_real = all(type(cells) is np.ndarray and cells.dtype.kind in "biuf" for cells in (theirs, ours))
    if not are_real or (at.exact_type and theirs.dtype != ours.dtype):
        return range(len(ours))
    if ours.dtype.kind == "f":
        matching = are_close(theirs, ours, at.tolerance, nan_matches=True)
    else:  # NumPy may compare an integer as a float, which is exact only below 2**53
        matching = (theirs == ours) & (abs(ours.astype(float)) < 2**53)
    return list(np.flatnonzero(~matching).tolist())


def _are_plainly_equal(one: Column, other: Column) -> bool:
    """Say whether two columns are arrays of the same bytes, or lists of the same texts."""
    if type(one.cells) is np.ndarray and type(other.cells) is np.ndarray:
        return bool(one.cells.dtype == other.cells.dtype and one.cells.tobytes() == other.cells.tobytes())
    are_texts = all(
        type(each.cells) is list and set(map(type, each.cells)) <= {str, type(None)} for each in (one, other)
    )
    return are_texts and bool(one.cells == other.cells)


KINDS = [Tables(), Spans(), MissingCells()]
