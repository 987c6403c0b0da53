"""Collects the code and the small data files of one attempt, within limits. Files nearest the top come first."""

import functools
import re
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import PurePosixPath as Place
from typing import NamedTuple

from bellmark.intake import sniffing
from bellmark.intake.documents import Attachment, is_document
from bellmark.intake.nodes import ARCHIVE, ESCAPES, MAX_DEPTH, MAX_UNPACKED, MB, Node, Unreadable, unpack
from bellmark.intake.source import WORD, decode
from bellmark.intake.submission import Wanted
from bellmark.parsing import magics, skimmed

MAX_SOURCE = 2 * MB
MAX_NOTEBOOK = 64 * MB
MAX_CODE = 8 * MB
MAX_CODE_FILES = 500
MAX_DATA = 8 * MB
MAX_DATA_FILES = 200
MAX_DOCUMENTS = 32 * MB
# How many files, nearest the root first, are opened to see whether they are archives under another name.
MAX_SNIFFED = 50
MAX_PATHS = 20_000
MAX_ARCHIVES = 50
MAX_NESTING = 4

# The endings of code, such as `.py` and `.py.txt`. The groups are atomic, not possessive: Python before 3.11.5 misreads
# a possessive quantifier on a group.
CODE = re.compile(r"(?>(\.(pyw|py|ipynb))+)(\.(txt|json))?$", re.I)
# What browsers and LMSs add to the name of a copy: a UUID, `-1` or ` (1)`.
COPY_SUFFIX = re.compile(r"(?>(-[0-9a-f]{8}-[-0-9a-f]{27}|-\d{1,3}| ?\(\d+\)| )+)$")
# What `bellmark pack` writes. Beside loose files it is only an earlier copy of them.
PACKED_NAME = "submission.zip"
# The files with which a handout runs its checks.
RUNNERS = {"check.py", "conftest.py", "test_exercises.py"}
# A folder that holds one of these is a virtual environment.
ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}
# A handout's files that are neither code nor data.
HANDOUT = {"requirements.txt", "bellmark.yaml", "readme.md"}
# Archives that cannot be opened here, and shortcuts to files that are elsewhere. Compressed data is not among them.
UNOPENABLE = re.compile(
    r"(?<!\.csv|\.tsv|\.npy|\.pkl|\.bif)\.(rar|7z|gz|bz2|xz|zst|zipx|url|webloc|lnk|gdoc|icloud)$", re.I
)
# Documents, media, binaries and backups, which the code does not get.
NOT_DATA = re.compile(
    r"\.(pdf|docx?|odt|rtf|pages|pptx?|html?|md|png|jpe?g|gif|heic|svg|mp[34]|mov|avi|mkv|webm"
    r"|py[cod]|so|dll|dylib|exe|whl|bak|orig|swp|log)$|~$",
    re.I,
)
# Words that mark a file or folder as not the version that was meant.
SCRATCH = re.compile(
    r"(?<![a-z])(old(er)?|backups?|bak|scratch|te?mp|drafts?|archived?|prev(ious)?|unused|tests?|build)(?![a-z])",
    re.I,
)


class Code(NamedTuple):
    """One file of code, or a notebook as Python."""

    text: str
    # What the student calls the file.
    origin: str
    # For a notebook: the first line of each cell, and what to call that cell.
    cells: list[tuple[int, str]] = []
    # Whether it lay inside an archive.
    archived: bool = False
    # 0 in the latest attempt, 1 in the one before it, and so on.
    age: int = 0
    # The label and text of each of a notebook's cells that is not run.
    asides: list[tuple[str, str]] = []


class Unread(NamedTuple):
    """A file or folder that could not be read, but may hold an answer. `age` is as in `Code`."""

    name: str
    reason: str
    age: int = 0
    size: int = 0


class _Waiting(NamedTuple):
    """A node that is still to be visited."""

    folder: Place
    node: Node
    # How many archives it lies inside.
    nesting: int


def may_hold_code(node: Node) -> bool:
    return node.is_container or bool(CODE.search(node.name))


def plain_stem(name: str) -> str:
    """Give a file's name without its endings and copy numbers: `Q_Learning (1).py.txt` gives `Q_Learning`."""
    name = re.sub(r"(?i)(\.py|\.ipynb) ?(\(\d+\)|-\d+)(?=\.|$)", r"\1", name)
    return COPY_SUFFIX.sub("", CODE.sub("", name) if CODE.search(name) else Place(name).stem)


def proper_name(name: str, wanted: Wanted) -> str | None:
    """Give the assignment's file of which `name` is a spelling or a numbered copy, if there is one."""
    if name in wanted.values():
        return name
    key = _spelling(name)
    return next((file for file in wanted.values() if _spelling(Place(file).name) == key), None)


def imports(code: Iterable[Code], module: str) -> bool:
    """Say whether any of the files imports a module of that name."""
    if not WORD.fullmatch(module):
        return False
    pattern = re.compile(rf"(?m)^[ \t]*+(from +\.*|import +([\w. ]++, *)*?|from +[\w.]+ +import +){module}\b")
    return any(module in file.text and pattern.search(file.text) for file in code)


def is_given(place: Place, wanted: Wanted) -> bool:
    """Say whether a file is one of the staff's, in any folder, or a numbered copy of their code or archive."""
    if not wanted.given or place.name in wanted.values():
        return False
    paths = {f"/{place}"}
    if CODE.search(place.name) or ARCHIVE.search(place.name):
        paths.add(f"/{place.parent / (plain_stem(place.name) + place.suffix)}")
    return any(path.endswith(f"/{given}") for path in paths for given in wanted.given)


@functools.lru_cache(1024)
def _spelling(name: str) -> str:
    """Give a key that ignores a name's letter case, separators, endings and copy numbers."""
    return re.sub(r"[-_ ]", "", plain_stem(name)).casefold()


def _unrun_cells(text: str) -> list[str]:
    """Give the cells that a script exported from a notebook keeps as strings or comments."""
    is_export = re.search(r"(?m)^get_ipython\(\)\.run_cell_magic", text) or magics.COLAB_NOTICE in text
    return magics.unrun_cells(text, skimmed(text)) if is_export else []


class Attempt:
    """The contents of one attempt, which are read when it is made. `age` is as in `Code`."""

    def __init__(self, nodes: Iterable[Node], wanted: Wanted, age: int = 0) -> None:
        self.code: dict[Place, Code] = {}
        self.data: dict[Place, bytes] = {}
        self.unread: list[Unread] = []
        # The names of all files that hold no code.
        self.others: list[str] = []
        self.documents: list[Attachment] = []
        self.notes: list[str] = []
        # Why nothing in the attempt can be trusted.
        self.refusal = ""
        self._wanted, self._age = wanted, age
        # The paths in use, and the last copy number that was given to each path that was asked for twice.
        self._taken: set[Place] = set()
        self._copies: dict[Place, int] = {}
        # How much of each limit has been used.
        self._code_size = self._unpacked_size = self._document_size = 0
        self._archives = self._sniffed = 0
        self._data_nodes: list[tuple[Place, Node]] = []
        with ExitStack() as self._stack:
            self._walk(nodes)
            if not self.code:
                self._take_misnamed_code()
            self._read_data()

    def _walk(self, nodes: Iterable[Node]) -> None:
        """Visit every file, breadth first."""
        waiting = deque(_Waiting(Place(), node, 0) for node in nodes)
        for _ in range(MAX_PATHS):
            if not waiting:
                return
            folder, node, nesting = waiting.popleft()
            if node.fault == ESCAPES:
                self.refusal = f"The path {node.name[:200]} {ESCAPES}."
            elif not node.is_clutter and not is_given(folder / node.name, self._wanted):
                waiting += self._visit(folder, self._named_by_content(node), nesting)
        reason = f"The work has more than the limit of {MAX_PATHS:,} files and folders."
        self.unread.append(Unread("", reason, self._age))

    def _visit(self, folder: Place, node: Node, nesting: int) -> list[_Waiting]:
        """Take a file, or give what is inside a folder or an archive."""
        place = self._vacant(folder / node.name)
        try:
            if node.is_container:
                inner_nesting = nesting if node.children else nesting + 1
                return [_Waiting(place, child, inner_nesting) for child in self._enter(place, node, nesting)]
            self._take(place, node, archived=nesting > 0)
        except Unreadable as error:
            self.unread.append(Unread(node.name, f"{place} {error}.", self._age, node.size))
        return []

    def _named_by_content(self, node: Node) -> Node:
        """Add the ending that an archive's name lacks. Autolab, for one, calls every upload `handin.c`."""
        if node.is_container or self._sniffed >= MAX_SNIFFED:
            return node
        self._sniffed += 1
        return node._replace(name=node.name + sniffing.archive_ending(node))

    def _vacant(self, place: Place) -> Place:
        """Reserve an unused path, short enough for any file system. An archive can hold one name twice."""
        if len(place.name.encode()) > 200:
            place = place.with_name(place.name[-50:])
        asked = place
        while place in self._taken:
            self._copies[asked] = self._copies.get(asked, 1) + 1
            place = asked.with_name(f"{asked.stem} ({self._copies[asked]}){asked.suffix}")
        self._taken.add(place)
        return place

    def _enter(self, place: Place, node: Node, nesting: int) -> list[Node]:
        """List a folder or an archive. A virtual environment counts as empty."""
        if len(place.parts) > MAX_DEPTH or len(str(place)) > 700:
            raise Unreadable(f"lies deeper than the limit of {MAX_DEPTH} folders or 700 characters")
        inside = node.listing() if node.children else self._unpack(node, nesting)
        names = {child.name for child in inside}
        is_venv = names & ENVIRONMENT and not any(CODE.search(name) for name in names)
        return [] if is_venv else inside

    def _unpack(self, archive: Node, nesting: int) -> list[Node]:
        self._archives += 1
        if nesting >= MAX_NESTING or self._archives > MAX_ARCHIVES:
            raise Unreadable(f"is past the limit of {MAX_ARCHIVES} archives, {MAX_NESTING} inside one another")
        room = MAX_UNPACKED - self._unpacked_size
        if archive.size <= room:
            self._unpacked_size += archive.size
        try:
            return unpack(archive, self._stack, room)
        except Unreadable:
            if not archive.name.lower().endswith(".zip"):
                self._unpacked_size += room // 2  # a tar may have been unpacked up to the limit before it failed
            raise

    def _take(self, place: Place, node: Node, archived: bool) -> None:
        """Sort one file into code, documents and data."""
        may_be_renamed_code = place.suffix.lower() in ("", ".txt")
        if CODE.search(place.name) or (may_be_renamed_code and proper_name(place.name, self._wanted)):
            self._take_code(place, node, archived)
            return
        self.others.append(f"{place} (which {node.fault})" if node.fault else str(place))
        if UNOPENABLE.search(place.name):
            raise Unreadable("is of a kind that cannot be opened; a zip or .py files are needed")
        if not node.open or place.name.lower() in HANDOUT:
            return
        if is_document(place.name):
            self.documents.append(Attachment(place, node, room=MAX_DOCUMENTS - self._document_size))
            self._document_size += len(self.documents[-1].data)
        if not NOT_DATA.search(place.name):
            self._data_nodes.append((place, node))

    def _take_misnamed_code(self) -> None:
        """If the upload is a single file, and its content is code, take it as code whatever its name."""
        if len(self._data_nodes) == len(self.others) == 1:
            place, node = self._data_nodes[0]
            with suppress(Unreadable):
                if sniffing.is_code(node.read(MAX_DATA)):
                    self._take_code(place, node, archived=False)
                    self._data_nodes, self.others = [], []

    def _take_code(self, place: Place, node: Node, archived: bool) -> None:
        if len(self.code) + len(self.unread) >= MAX_CODE_FILES or self._code_size > MAX_CODE:
            raise Unreadable(f"is past the limit of {MAX_CODE_FILES} files or {MAX_CODE // MB} MB of code")
        is_notebook = ".ipynb" in place.name.lower()
        data = node.read(MAX_NOTEBOOK if is_notebook else MAX_SOURCE)
        self._code_size += len(data) // 32 if is_notebook else len(data)  # A notebook is mostly output.
        text = decode(data)
        # The content decides: people rename notebooks to .py, and scripts to .ipynb.
        is_script = len(data) <= MAX_SOURCE and re.search(r"(?m)^(def|class) ", text)
        if not is_script and (is_notebook or sniffing.NOTEBOOK.match(text)):
            self._take_notebook(place, text, archived)
            return
        origin = str(place)
        asides = [(origin, cell) for cell in _unrun_cells(text)]
        if place.suffix != ".py":
            place = self._vacant(place.with_name(f"{plain_stem(place.name)} (0).py"))
        self.code[place] = Code(text, origin, [], archived, self._age, asides)

    def _take_notebook(self, place: Place, text: str, archived: bool) -> None:
        from bellmark.intake.notebook import from_notebook

        script = from_notebook(text, place.name)
        self.notes += script.notes[:5]
        self._code_size += len(script.text)
        for name, content in list(script.written.items())[:MAX_DATA_FILES]:
            self._take_written(place.parent / name, Code(content, f"{name} in {place}", [], archived, self._age))
        as_python = self._vacant(place.with_name(f"{CODE.sub('', place.name)}_ipynb.py"))
        self.code[as_python] = Code(script.text, str(place), script.cells, archived, self._age, script.asides)

    def _take_written(self, place: Place, code: Code) -> None:
        """Take the file of a `%%writefile` cell. Code is named as copy (0), and later gets its plain name if free."""
        if is_given(place, self._wanted):
            return
        if place.suffix == ".py":
            self._code_size += len(code.text)
            self.code[self._vacant(place.with_stem(f"{place.stem} (0)"))] = code
        elif len(place.name.encode()) <= 200:
            self.data[place] = code.text.encode()

    def _read_data(self) -> None:
        """Read the data files. Those that the code names come first, and only they may be larger than 1 MB."""
        if not self._data_nodes:
            return
        words = {word for code in self.code.values() for word in re.findall(r"[-\w]+", code.text)}
        room = MAX_DATA
        # A text file that defines an exercise is code after all.
        definition = re.compile(rf'(?m)^([ \t]*+")?(def|class) +({"|".join(map(re.escape, self._wanted))})\b')
        ordered = sorted(self._data_nodes, key=lambda item: plain_stem(item[0].name) not in words)
        for place, node in ordered[:MAX_DATA_FILES]:
            named = plain_stem(place.name) in words
            if node.size > (room if named else min(room, MB)):
                if named:
                    self.notes.append(f"{place} was left out: data files may total {MAX_DATA // MB} MB.")
                continue
            try:
                self.data[place] = node.read(room)
                room -= node.size
                if place.suffix.lower() in ("", ".txt") and definition.search(decode(self.data[place])):
                    self._take_code(place, node, archived=False)
                    del self.data[place]
            except Unreadable as error:
                if named:
                    self.notes.append(f"{place} {error}.")
