"""The settings of an assignment as they were written, and errors that name the line of a setting."""

import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from bellmark.errors import InputError, unknown
from bellmark.exercise.readers.solution.text import SolutionText

MOST_BYTES = 100_000
Section = TypeVar("Section", bound=msgspec.Struct)
# The keys and positions that lead from the top of the document to a setting.
Place = tuple[str | int, ...]


class Document:
    """An assignment's YAML file. `data` is its content, as dicts and lists."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES:,} bytes, too large for an assignment.")
        try:
            loader = _YamlLoader(path.read_bytes())
            self._root = loader.get_single_node()
            self.data = loader.construct_document(self._root) if self._root else {}
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(f"{path}:{line}: This is not valid YAML: {error.problem}.") from error
        except yaml.reader.ReaderError as error:
            raise InputError(f"{path} is not UTF-8 text ({error.reason}). Save it as UTF-8.") from error
        except (RecursionError, ValueError, AttributeError, LookupError) as error:
            raise InputError(f"{path} could not be read as YAML: {error}.") from error

    def convert(self, data: Any, kind: type[Section], place: Place) -> Section:
        """Check the data at a place, and make a record of it. A key with no value gets its default."""
        if not isinstance(data, dict):
            raise self.error(place, "Expected lines of the form `key: value`.")
        for key in data:
            if key not in kind.__struct_fields__:
                raise self.error((*place, str(key)), unknown("key", str(key), kind.__struct_fields__))
        try:
            # Not strict, because YAML reads 1e-6 as text.
            return msgspec.convert({k: v for k, v in data.items() if v is not None}, kind, strict=False)
        except msgspec.ValidationError as error:
            problem, _, path = str(error).partition(" - at ")
            keys = [key or int(index) for key, index in re.findall(r"\.(\w+)|\[(\d+)\]", path)]
            raise self.error((*place, *keys), f"{problem}.") from error

    def plugin_folder(self, place: Place, name: str) -> Path:
        folder = (self.path.parent / name).resolve()
        if not (folder / "plugin.py").is_file():
            raise self.error(place, f"There is no plugin.py in {folder}.")
        return folder

    def error(self, place: Place, problem: str) -> InputError:
        """Make an error that names a setting and its line or, if it is absent, the line of the nearest section."""
        where = f" {'.'.join(map(str, place))}:" if place else ""
        return InputError(f"{self.path}:{self._line_of(place)}:{where} {problem}")

    def _line_of(self, place: Place) -> int:
        node, line = self._root, 1
        for key in place:
            if isinstance(node, yaml.MappingNode):
                found = [(name, value) for name, value in node.value if name.value == key]
            elif isinstance(node, yaml.SequenceNode):
                found = [(item, item) for i, item in enumerate(node.value) if key in (i, item.value)]
            else:
                break
            if found:
                label, node = found[0]
                line = label.start_mark.line + 1
        return line


class NotebookList(Document):
    """Stands for an assignment file that lists some notebooks, and says no more."""

    def __init__(self, given: Path, notebooks: list[Path]) -> None:
        self.path, self._root = notebooks[0], None
        self.data = {"name": given.resolve().stem, "notebooks": [path.name for path in notebooks]}


class SolutionSettings(Document):
    """The call of `settings` in a solution file, read as an assignment file is."""

    def __init__(self, solution: SolutionText) -> None:
        self.path, self.solution = solution.path, solution
        own = {key: value for key, value in solution.settings.items() if key not in ("given", "secret")}
        self.data = own | {"exercises": dict.fromkeys(solution.exercises)}

    def error(self, place: Place, problem: str) -> InputError:
        is_of_exercise = len(place) > 1 and place[0] == "exercises"
        node = self.solution.exercises[str(place[1])] if is_of_exercise else self.solution.settings_call
        return self.solution.error(node.lineno if node else 1, f"{'.'.join(map(str, place))}: {problem}")


class _YamlLoader(yaml.SafeLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """Keep values such as 010 and 1:30 as text. YAML would silently read them as 8 and 90."""
        if isinstance(node, yaml.ScalarNode) and re.match(r"[-+]?(0\d|\d+:)", node.value):
            return node.value
        return super().construct_object(node, deep)

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """Refuse a repeated key, which YAML would silently drop, and merges, which can grow without bound."""
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                continue
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            if key.tag.endswith(":merge"):
                raise yaml.MarkedYAMLError(problem="merging with << is not supported", problem_mark=key.start_mark)
            seen.add(key.value)
