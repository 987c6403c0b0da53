"""A class's folder or zip, as an entry for each student."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from bellmark.errors import GraderError, InputError
from bellmark.intake.entry import Download, Entry, Wanted
from bellmark.intake.gather import CODE, MAX_NESTING, RUNNERS, proper_name
from bellmark.intake.layouts import LAYOUTS, PLAIN, Claim, Layout
from bellmark.intake.locate import SCRATCH
from bellmark.intake.nodes import ARCHIVE, ESCAPES, MB, Node, Unreadable, on_disk, unpack
from bellmark.intake.submission import Submission
from bellmark.intake.work import read_attempts
from bellmark.text import listed

MAX_DOWNLOAD_MEMBERS = 10_000_000
MAX_TAR_DOWNLOAD = 16_384 * MB
# How many entries are read to tell a class from one student's work.
SAMPLE = 20

PAPERWORK = re.compile(
    r"\.(csv|tsv|xlsx?|ods|ya?ml|json|toml|md|html?|txt|log|sqlite|sh)$|^(readme|license|makefile)$", re.I
)
CLASS_FOLDER = re.compile(r"submissions|hand-?ins|^(class|students|downloads?)\b", re.I)
PART_OF_WORK = re.compile(r"src|code|notebooks?|new|final|solutions?|v\d+", re.I)


@contextmanager
def open_download(
    source: Path, wanted: Wanted, layouts: Sequence[Layout], exclude: Sequence[Path] = ()
) -> Iterator[Download]:
    """The entries can be read, from any thread, until the block ends. Nothing in `exclude` is looked at."""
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
            nodes = root.listing() if root.children else unpack(root, stack, MAX_TAR_DOWNLOAD, MAX_DOWNLOAD_MEMBERS)
        except Unreadable as error:
            raise InputError(f"{source} {error}. A folder or a zip of submissions is needed.") from error
        top = _Level(nodes, wanted, layouts)
        top = top.unwrapped(stack, root.name) or top
        if top.is_one_work():
            raise one_student
        download = top.download()
        if not download.entries:
            found = f", only {listed(download.ignored, most=4)}" if download.ignored else ""
            raise InputError(f"There are no submissions in {source}{found}.")
        yield download


class _Level:
    """One folder of a download, sorted into an LMS's entries, other entries, and what is nobody's."""

    def __init__(self, nodes: Sequence[Node], wanted: Wanted, layouts: Sequence[Layout]) -> None:
        self._wanted, self._layouts = wanted, layouts
        self.ignored = {node.name: "is hidden, or made by a tool" for node in nodes if node.is_clutter}
        self.ignored |= {node.name: node.fault for node in nodes if node.fault == ESCAPES}
        visible = [node for node in nodes if node.name not in self.ignored]
        # A plugin's layout wins a tie with a built-in one.
        rivals = sorted((layout for layout in layouts if layout.name != PLAIN.name), key=LAYOUTS.__contains__)
        offers = [(layout, _claims(layout, visible)) for layout in rivals]
        self.layout, self.claims = max(offers, key=lambda offer: len(offer[1]), default=(PLAIN, []))
        claimed = {claim.node.name for claim in self.claims}
        self.others = self._possible_work([node for node in visible if node.name not in claimed])
        if not claimed or len(claimed) < len(self.others):
            self.others += [node for node in visible if node.name in claimed]
            self.layout, self.claims = PLAIN, []

    def unwrapped(self, stack: ExitStack, name: str, depth: int = 0) -> "_Level | None":
        """The class inside this level's only folder or archive, unless that is a student's."""
        wrappers = [node for node in self.others if _is_container(node) or CODE.search(node.name)]
        if self.claims or len(wrappers) != 1 or not _is_container(wrappers[0]) or depth >= MAX_NESTING:
            return None
        wrapper = wrappers[0]
        try:
            nodes = wrapper.listing() if wrapper.children else unpack(wrapper, stack, members=MAX_DOWNLOAD_MEMBERS)
        except Unreadable:
            return None
        inner = _Level(nodes, self._wanted, self._layouts)
        if deeper := inner.unwrapped(stack, name, depth + 1):
            inner = deeper
        elif wrapper.name == ARCHIVE.sub("", name) != name:
            pass  # Zipping a folder wraps it in its own name.
        elif inner.is_one_work() or not (inner.claims or CLASS_FOLDER.search(wrapper.name) or inner._has_classmates()):
            return None
        beside = {node.name: f"lies outside {wrapper.name}" for node in self.others if node is not wrapper}
        inner.ignored = self.ignored | beside | {f"{wrapper.name}/{path}": why for path, why in inner.ignored.items()}
        return inner

    def is_one_work(self) -> bool:
        parts = sum(self._is_exercise_file(node) or node.name == "src" for node in self.others)
        mostly_parts = 2 * parts >= len(self.others) and not any(map(_is_container, self.others))
        return parts > 0 and not self.claims and (mostly_parts or not self._has_classmates())

    def download(self) -> Download:
        strays = {
            node.name: "is a file of the assignment, with no student's name"
            for node in self.others
            if self._is_exercise_file(node)
        }
        plain = list(PLAIN.claims([node for node in self.others if node.name not in strays]))
        # Claims for one id are one person's only if an LMS says so, under one name.
        owners: dict[str, dict[object, list[Claim]]] = {}
        for claim in self.claims:
            owners.setdefault(claim.student, {}).setdefault(claim.name.casefold(), []).append(claim)
        for number, claim in enumerate(plain):
            owners.setdefault(claim.student, {})[number] = [claim]
        entries = [_entry(student, list(owners[student].values()), self.layout) for student in sorted(owners)]
        return Download(self.layout.name, entries, self.ignored | strays)

    def _possible_work(self, nodes: Sequence[Node]) -> list[Node]:
        for node in nodes:
            try:
                inside = {child.name for child in node.listing()}
            except Unreadable:
                continue
            if "gradebook.sqlite" in inside:
                self.ignored[node.name] = "holds the results of a grading run"
            elif inside & {"pyvenv.cfg", "conda-meta"} and not self._exercises_in(node):
                self.ignored[node.name] = "is a Python environment"
            elif (
                node.open
                and PAPERWORK.search(node.name)
                and not CODE.search(node.name)
                and not self._exercises_in(node)
            ):
                self.ignored[node.name] = "is not a student's work"
        return [node for node in nodes if node.name not in self.ignored]

    def _is_exercise_file(self, node: Node) -> bool:
        return node.name in RUNNERS or bool(CODE.search(node.name) and proper_name(node.name, self._wanted))

    def _has_classmates(self) -> bool:
        """Whether two entries, neither named like a part of one student's work, have the same exercise."""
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
        files = read_attempts([[node]], self._wanted, "").files
        code = b"\n".join(content for path, content in files.items() if path.endswith(".py")).decode()
        return set(re.findall(r"\b(?:def|class) +(\w+)", code)) & set(self._wanted)


def _is_container(node: Node) -> bool:
    return bool(node.children or ARCHIVE.search(node.name))


def _claims(layout: Layout, nodes: Sequence[Node]) -> list[Claim]:
    try:
        claims = list(layout.claims(nodes))
        if not all(isinstance(claim.student, str) for claim in claims):
            raise TypeError("a student's id must be text")
    except Unreadable as error:
        raise InputError(f"The list of submissions in this {layout.name} download {error}.") from error
    except Exception as error:
        raise GraderError(f"The layout {layout.name} failed: {error!r}") from error
    return [claim for claim in claims if claim.student]


def _entry(student: str, rivals: list[list[Claim]], layout: Layout) -> Entry:
    latest = _attempts(rivals[0])[0]
    markers = [claim.late for claim in latest if claim.late is not None]
    return Entry(
        student,
        partial(_read, student, rivals, layout.cumulative),
        latest[0].name,
        list(dict.fromkeys(alias for claim in rivals[0] for alias in claim.aliases)),
        latest[0].submitted_at,
        any(markers) if markers else None,
        latest[0].group,
    )


def _attempts(claims: list[Claim]) -> list[list[Claim]]:
    """Latest first. Where a time is unknown all are one attempt, so that different versions are ambiguous."""
    by_time: dict[str, list[Claim]] = {}
    for claim in claims:
        if claim.submitted_at is None:
            return [claims]
        by_time.setdefault(claim.submitted_at.isoformat(), []).append(claim)
    return sorted(by_time.values(), key=lambda attempt: attempt[0].submitted_at or 0, reverse=True)


def _read(student: str, rivals: list[list[Claim]], cumulative: bool, wanted: Wanted) -> Submission:
    works = []
    for claims in rivals:
        attempts = [_uploads(attempt, wanted) for attempt in _attempts(claims)]
        works.append(read_attempts(attempts, wanted, student, cumulative))
        if sum(map(len, attempts)) < len(claims):
            works[-1].notes.append("A file was uploaded more than once. The last upload counts.")
        if len(attempts) > 1 and not cumulative:
            works[-1].notes.append(f"The latest of {len(attempts)} attempts counts.")
    # A report beside the code is no rival.
    documents = [not _is_container(c[0].node) and not CODE.search(c[0].node.name) for c in rivals]
    coded = [work for work, is_document in zip(works, documents) if not is_document] or works
    work = coded[0]
    if len(rivals) > 1:
        shared = f"{listed([claims[0].node.name for claims in rivals], most=4)} have the same id, {student}"
        if len({other.digest() for other in coded}) > 1:
            work.doubts = dict.fromkeys(wanted, f"{shared}, and differ. Remove or rename all but one.")
        else:
            work.notes.append(f"{shared}, and were read as one.")
    return work


def _uploads(claims: list[Claim], wanted: Wanted) -> list[Node]:
    """An attempt's files under the student's own names, without those that a later upload replaced."""
    slots = [proper_name(c.filename, wanted) if c.upload and ".py" in c.filename.lower() else None for c in claims]
    newest = dict(sorted((slot, claim.upload) for slot, claim in zip(slots, claims) if slot))
    return [
        claim.node._replace(name=claim.filename.replace("/", "_") or ("" if claim.node.children else claim.node.name))
        for slot, claim in zip(slots, claims)
        if slot is None or claim.upload == newest[slot]
    ]
