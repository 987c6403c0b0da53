"""Opens a class's folder or zip, and finds each student's entry in it."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bellmark.errors import GraderError, InputError
from bellmark.intake.entry import Download, entry_of
from bellmark.intake.gather import CODE, ENVIRONMENT, MAX_NESTING, RUNNERS, SCRATCH, may_hold_code, proper_name
from bellmark.intake.layouts import LAYOUTS, PLAIN, Claim, Layout, plain_id
from bellmark.intake.nodes import ARCHIVE, ESCAPES, MB, Node, Unreadable, on_disk, unpack
from bellmark.intake.submission import Wanted
from bellmark.intake.work import read_attempts
from bellmark.text import listed

MAX_TAR_DOWNLOAD = 16_384 * MB
# How many entries are read to tell a class from one student's work.
SAMPLE = 20
# One student seldom hands in more versions of their work than this.
MOST_VERSIONS = 4

# The files that staff and LMSs keep beside the work.
PAPERWORK = re.compile(
    r"\.(csv|tsv|xlsx?|ods|ya?ml|json|toml|md|html?|txt|log|sqlite|sh)$|^(readme|license|makefile)$", re.I
)
CLASS_FOLDER = re.compile(r"submissions|hand-?ins|^(class|students|downloads?)\b", re.I)
STUDENT_NUMBER = re.compile(r"(s|u|student)[-_ ]?\d+|(?!20\d\d$)\d{3,}", re.I)
PART_OF_WORK = re.compile(r"src|code|notebooks?|new|final|solutions?|v\d+", re.I)


@contextmanager
def open_download(
    source: Path, wanted: Wanted, layouts: Sequence[Layout], exclude: Sequence[Path] = (), known: Collection[str] = ()
) -> Iterator[Download]:
    """Find the entries of a download. They can be read, from any thread, until the `with` block ends.

    Nothing in `exclude` is looked at. The `known` ids, from a roster or a gradebook, help to tell a student's folder
    from one that wraps the whole class.
    """
    if not source.exists():
        raise InputError(f"There is no file or folder {source}.")
    root = on_disk(source, {str(path.resolve()) for path in exclude})
    one_student = InputError(
        f"{source} is one student's work, not a class's. Try it with `bellmark check`, or put it in a folder that "
        "has an entry for each student and grade that folder."
    )
    if not root.children and CODE.search(root.name):
        raise one_student
    with ExitStack() as stack:
        try:
            nodes = root.listing() if root.children else unpack(root, stack, MAX_TAR_DOWNLOAD, is_class=True)
        except Unreadable as error:
            raise InputError(f"{source} {error}. A folder or a zip of submissions is needed.") from error
        top = _Level(nodes, wanted, layouts, {id_.casefold() for id_ in known})
        top = top.unwrapped(stack, root.name) or top
        if top.is_one_work():
            raise one_student
        download = top.download()
        if not download.entries:
            found = f", only {listed(download.ignored, most=4)}" if download.ignored else ""
            raise InputError(f"There are no submissions in {source}{found}.")
        yield download


class _Level:
    """One folder of a download, sorted into an LMS's `claims`, `others` that may be work, and `ignored`."""

    def __init__(self, nodes: Sequence[Node], wanted: Wanted, layouts: Sequence[Layout], known: set[str]) -> None:
        self._wanted, self._layouts, self._known = wanted, layouts, known
        self.ignored = {node.name: "is hidden, or made by a tool" for node in nodes if node.is_clutter}
        self.ignored |= {node.name: node.fault for node in nodes if node.fault == ESCAPES}
        visible = [node for node in nodes if node.name not in self.ignored]
        self.layout, self.claims = _best_layout(layouts, visible)
        claimed = {claim.node.name for claim in self.claims}
        self.others = self._possible_work([node for node in visible if node.name not in claimed])
        if not claimed or len(claimed) < len(self.others):  # the layout fits too few entries to be the download's
            self.others += [node for node in visible if node.name in claimed]
            self.layout, self.claims = PLAIN, []

    def unwrapped(self, stack: ExitStack, name: str, depth: int = 0) -> "_Level | None":
        """Give the level inside this one's only folder or archive, if that holds a class and not one student's work.

        `name` is that of the whole download.
        """
        wrappers = [node for node in self.others if may_hold_code(node)]
        if self.claims or len(wrappers) != 1 or not wrappers[0].is_container or depth >= MAX_NESTING:
            return None
        wrapper = wrappers[0]
        try:
            nodes = wrapper.listing() if wrapper.children else unpack(wrapper, stack, is_class=True)
        except Unreadable:
            return None
        inner = _Level(nodes, self._wanted, self._layouts, self._known)
        # Zipping a folder wraps it in its own name.
        is_zipped_folder = ARCHIVE.search(name) and wrapper.name == ARCHIVE.sub("", name)
        if deeper := inner.unwrapped(stack, name, depth + 1):
            inner = deeper
        elif not (is_zipped_folder or inner._is_class_in(wrapper)):
            return None
        beside = {node.name: f"lies outside {wrapper.name}" for node in self.others if node is not wrapper}
        inner.ignored = self.ignored | beside | {f"{wrapper.name}/{path}": why for path, why in inner.ignored.items()}
        return inner

    def is_one_work(self) -> bool:
        """Say whether this level is one student's work: it has the assignment's own files, and no classmates."""
        parts = [node for node in self.others if self._is_exercise_file(node) or node.name == "src"]
        if self.claims or not parts:
            return False
        is_mostly_parts = len(parts) >= len(self.others) / 2 and not any(node.is_container for node in self.others)
        return is_mostly_parts or not self._has_classmates()

    def download(self) -> Download:
        """Make an entry for each student at this level."""
        strays = {
            node.name: "is a file of the assignment, with no student's name"
            for node in self.others
            if self._is_exercise_file(node)
        }
        plain = list(PLAIN.claims([node for node in self.others if node.name not in strays]))
        # For each id, the claims of each owner. Claims with one id have one owner only if an LMS gives them one name.
        owners: dict[str, dict[object, list[Claim]]] = {}
        for claim in self.claims:
            owners.setdefault(claim.student, {}).setdefault(claim.name.casefold(), []).append(claim)
        for number, claim in enumerate(plain):
            owners.setdefault(claim.student, {})[number] = [claim]
        entries = [entry_of(student, list(owners[student].values()), self.layout) for student in sorted(owners)]
        return Download(self.layout.name, entries, self.ignored | strays)

    def _is_class_in(self, wrapper: Node) -> bool:
        """Say whether this level, which is the content of `wrapper`, is a class and not one student's files."""
        if self.claims:
            return True
        if self.is_one_work():
            return False
        students = [node for node in self.others if self._is_student(node)]
        if len(students) > max(1, len(self.others) / 2):
            return True
        if self._is_student(wrapper) and len(self.others) <= MOST_VERSIONS:
            return False
        return bool(CLASS_FOLDER.search(wrapper.name)) or self._has_classmates()

    def _is_student(self, node: Node) -> bool:
        """Say whether a node's name is a known id, or looks like a student number."""
        return plain_id(node).casefold() in self._known or bool(STUDENT_NUMBER.fullmatch(plain_id(node)))

    def _possible_work(self, nodes: Sequence[Node]) -> list[Node]:
        """Give the nodes that may be someone's work, and note why each of the others is ignored."""
        for node in nodes:
            try:
                inside = {child.name for child in node.listing()}
            except Unreadable:
                continue
            is_paperwork = node.open and PAPERWORK.search(node.name) and not CODE.search(node.name)
            if any(node.name == path.partition("/")[0] for path in self._wanted.given):
                self.ignored[node.name] = "was handed out with the assignment"
            elif "gradebook.sqlite" in inside:
                self.ignored[node.name] = "holds the results of a grading run"
            elif inside & ENVIRONMENT and not self._exercises_in(node):
                self.ignored[node.name] = "is a Python environment"
            elif is_paperwork and not self._exercises_in(node):
                self.ignored[node.name] = "is not a student's work"
        return [node for node in nodes if node.name not in self.ignored]

    def _is_exercise_file(self, node: Node) -> bool:
        return node.name in RUNNERS or bool(CODE.search(node.name) and proper_name(node.name, self._wanted))

    def _has_classmates(self) -> bool:
        """Say whether two entries, neither named like a part of one student's work, have the same exercise."""
        counts: Counter[str] = Counter()
        people = [
            node
            for node in self.others
            if not (self._is_exercise_file(node) or SCRATCH.search(node.name) or PART_OF_WORK.fullmatch(node.name))
        ]
        for node in people[:SAMPLE]:
            counts.update(self._exercises_in(node))
            if max(counts.values(), default=0) > 1:
                return True
        return len(people) > SAMPLE

    def _exercises_in(self, node: Node) -> set[str]:
        """Name the exercises that a file or folder seems to answer."""
        work = read_attempts([[node]], self._wanted, "")
        code = b"\n".join(content for path, content in work.files.items() if path.endswith(".py")).decode()
        defined = re.findall(r"\b(?:def|class) +(\w+)", code)
        assigned = re.findall(r"(?m)^(\w+) *[:=]", code)
        homes = {name: work.homes.get(name, self._wanted.get(name)) for name in self._wanted.whole_files}
        programs = [name for name, home in homes.items() if home in work.files]
        return {*defined, *assigned, *programs} & set(self._wanted)


def _best_layout(layouts: Sequence[Layout], nodes: Sequence[Node]) -> tuple[Layout, list[Claim]]:
    """Give the layout that claims the most nodes, with its claims. A plugin's wins a tie with a built-in one."""
    candidates = [layout for layout in layouts if layout.name != PLAIN.name]
    plugins_first = sorted(candidates, key=lambda layout: layout in LAYOUTS)
    offers = [(layout, _claims(layout, nodes)) for layout in plugins_first]
    return max(offers, key=lambda offer: len(offer[1]), default=(PLAIN, []))


def _claims(layout: Layout, nodes: Sequence[Node]) -> list[Claim]:
    """Ask a layout for its claims, and report its failure as a fault of the download or of the layout."""
    try:
        claims = list(layout.claims(nodes))
        if not all(isinstance(claim.student, str) for claim in claims):
            raise TypeError("a student's id must be text")
    except Unreadable as error:
        raise InputError(f"The list of submissions in this {layout.name} download {error}.") from error
    except Exception as error:
        raise GraderError(f"The layout {layout.name} failed: {error!r}") from error
    return [claim for claim in claims if claim.student]
