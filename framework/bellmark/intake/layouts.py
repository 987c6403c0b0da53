"""Recognises how each LMS names the entries of its download."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from bellmark.intake.gather import CODE
from bellmark.intake.nodes import ARCHIVE, MB, Node, Unreadable
from bellmark.intake.source import decode


@dataclass(frozen=True, slots=True)
class Claim:
    """A layout's statement of whose an entry of the download is.

    A student's claims with the same time make one attempt.

    Attributes:
        student: The student's id, as the download has it.
        node: The entry.
        filename: The name that the student gave the file. Empty for a folder, or to keep the entry's name.
        name: The student's full name, if the download has it.
        aliases: Other ids by which the roster may know the student.
        submitted_at: When it was handed in, if the download says.
        late: Whether the download marks it as late. None if it does not say.
        group: The name of the group that handed it in.
        upload: Of two uploads of one exercise's file, the one with the higher number counts.
    """

    student: str
    node: Node
    filename: str = ""
    name: str = ""
    aliases: Sequence[str] = ()
    submitted_at: datetime | None = None
    late: bool | None = None
    group: str = ""
    upload: int = 0


@dataclass(frozen=True)
class Layout:
    """A way of naming the entries of a download. A plugin offers it in `bellmark_layouts`.

    Attributes:
        name: The layout's name.
        claims: Takes the entries at the top of a download, and yields a `Claim` for each that it recognises.
        cumulative: A later attempt adds to the earlier ones, instead of replacing them.
    """

    name: str
    claims: Callable[[Sequence[Node]], Iterable[Claim]]
    cumulative: bool = False


def _canvas(nodes: Sequence[Node]) -> list[Claim]:
    # A quiz's entry can be misread as an assignment's, with the question's id for the student's.
    quiz = _canvas_quiz(nodes)
    claimed = {claim.node.name for claim in quiz}
    return quiz + _canvas_assignment([node for node in nodes if node.name not in claimed])


def _canvas_quiz(nodes: Sequence[Node]) -> list[Claim]:
    """Claim the files of a quiz, named like `ortizmaria5512_question_88_1001_hw.py`."""
    pattern = re.compile(r"(?P<name>[-a-z\d_]*?)(?P<user>[1-9]\d*)_question_\d+_(?P<upload>\d+)_(?P<file>.+)")
    matches = [(node, pattern.fullmatch(node.name)) for node in nodes]
    # Canvas takes `_7_` out of a name here, so an entry that has it is an assignment's.
    entries = [(node, found) for node, found in matches if found and not re.search(r"_\d+_", found["name"])]
    # The files answer different questions, so none replaces another: all get the number of the student's last.
    last = dict(sorted((found["user"], int(found["upload"])) for _, found in entries))
    claims = []
    for node, found in entries:
        user, name = found["user"], found["name"].replace("_", " ")
        claims.append(Claim(user, node, found["file"], name, [f"canvas:{user}"], upload=last[user]))
    return claims


def _canvas_assignment(nodes: Sequence[Node]) -> list[Claim]:
    """Claim the files of an assignment, named like `ortizmaria_LATE_5512_1001_hw.py`."""
    readings = [(node, _canvas_readings(node.name)) for node in nodes]

    def widths(reading: re.Match[str]) -> tuple[int, int]:
        return len(reading["user"] or ""), len(reading["upload"] or "")

    usual_widths = Counter(widths(reading) for _, found in readings for reading in found)

    def likelihood(reading: re.Match[str]) -> tuple[bool, int, bool]:
        """Rank a reading: by a marker, by ids as long as other entries' ids, and by an id longer than a team number."""
        has_marker = bool(reading["late"] or reading["code"])
        return has_marker, usual_widths[widths(reading)], len(reading["user"] or "") > 2

    claims = [_canvas_claim(node, max(found, key=likelihood)) for node, found in readings if found]
    return [] if _only_resemble_canvas(claims) else claims


def _canvas_readings(name: str) -> list[re.Match[str]]:
    """Find each place where an entry's ids may be. Both the student's name and the file's may hold `_7_`."""
    ids = re.compile(
        r"(?=(?:^|_)(?:(?P<late>LATE|late)_)?(?:anon_(?P<code>[^\W_]+)|(?P<user>[1-9]\d*))"
        r"_(?:(?P<upload>[1-9]\d*)_(?P<file>.+)|(?P<typed>(?:text|link)\.html)$))"
    )
    # Canvas writes the student's name before the ids, in lower case and without spaces.
    return [found for found in ids.finditer(name) if re.fullmatch(r"[^\sA-Z.]*", name[: found.start()])]


def _canvas_claim(node: Node, reading: re.Match[str]) -> Claim:
    user = reading["user"]
    return Claim(
        reading["code"] or user,
        node,
        filename=reading["file"] or reading["typed"],
        name=node.name[: reading.start()],
        aliases=[f"canvas:{user}"] if user else [],
        late=bool(reading["late"]),
        upload=int(reading["upload"] or 0),
    )


def _only_resemble_canvas(claims: list[Claim]) -> bool:
    """Say whether claims come from plain files whose names happen to have Canvas's form."""
    students = {claim.student for claim in claims}
    copies = Counter((claim.student, claim.filename) for claim in claims)
    with_repeats = [student for (student, _), count in copies.items() if count > 1]
    # hw_1_1001_x.py and hw_1_1002_x.py would be read as the student 1 uploading one file twice.
    has_odd_repeats = any(len(students) == 1 or len(student) < 3 for student in with_repeats)
    # a_2027_1_hw.py and b_2027_2_hw.py would be read as two names with the one id 2027.
    has_shared_ids = len({claim.name for claim in claims}) >= 2 * len(students)
    return has_odd_repeats or has_shared_ids


def _moodle(nodes: Sequence[Node]) -> Iterator[Claim]:
    """Claim the entries named like `Maria Ortiz_5512_assignsubmission_file_hw.py`."""
    for node in nodes:
        if found := re.fullmatch(r"(.*?)(?:_(\d+))?_assignsubmission_[a-z]+(?:_(.*))?", node.name):
            name, participant, filename = found.groups()
            aliases = [f"Participant {participant}"] if participant else []
            yield Claim(participant or name, node, filename or "", name, aliases)


class _BlackboardEntry(NamedTuple):
    node: Node
    # The assignment's title and the username, joined by `_`.
    prefix: str
    time: str
    # None for a receipt: the text file that Blackboard adds to each attempt.
    filename: str | None


def _blackboard(nodes: Sequence[Node]) -> Iterator[Claim]:
    """Claim the entries named like `Homework 1_mortiz_attempt_2027-02-03-18-04-59_hw.py`."""
    pattern = re.compile(r"(.+?)_attempt_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)")
    entries = [_BlackboardEntry(node, *found.groups()) for node in nodes if (found := pattern.fullmatch(node.name))]
    people, original_names = _read_receipts([entry for entry in entries if not entry.filename])
    # Titles and usernames may both hold `_`. A receipt tells them apart. Failing that, the title is what all share.
    titles = {prefix.removesuffix(username) for prefix, (username, _) in people.items()}
    if not titles:
        shared = os.path.commonprefix([entry.prefix for entry in entries])  # noqa: RUF071
        titles = {shared[: shared.rfind("_") + 1]}
    attempts_with_files = {(entry.prefix, entry.time) for entry in entries if entry.filename}
    for entry in entries:
        title = max((title for title in titles if entry.prefix.startswith(title)), key=len, default="")
        username, name = people.get(entry.prefix, (entry.prefix.removeprefix(title), ""))
        if entry.filename:
            filename = original_names.get(entry.node.name) or entry.filename
        else:  # A receipt gets a hidden name, so that it is no part of the work, unless it is all that there is.
            filename = ".receipt" if (entry.prefix, entry.time) in attempts_with_files else ""
        when = _time("{}-{}-{} {}:{}:{}".format(*entry.time.split("-")))
        yield Claim(username, entry.node, filename, name, submitted_at=when)


def _read_receipts(receipts: list[_BlackboardEntry]) -> tuple[dict[str, tuple[str, str]], dict[str, str]]:
    """Give the username and name for each prefix, and the student's own name for each entry."""
    people: dict[str, tuple[str, str]] = {}
    original_names: dict[str, str] = {}
    for receipt in receipts:
        try:
            text = decode(receipt.node.read(MB))
        except Unreadable:
            continue
        person = re.match(r"[^:\n]*:[ \t]*+(?P<name>.*)\((?P<username>[^()\n]+)\)", text[:1000])
        if person and receipt.prefix.endswith(f"_{person['username']}"):
            people[receipt.prefix] = person["username"], person["name"].strip()
        for original, stored in re.findall(r"(?m)^\s?Original filename: *+(.+)\n\s*+Filename: *+(.+)", text):
            if stored.startswith(f"{receipt.prefix}_attempt_"):
                original_names[stored.strip()] = re.split(r"[/\\]", original.strip())[-1].lstrip(".")
    return people, original_names


def _brightspace(nodes: Sequence[Node]) -> Iterator[Claim]:
    """Claim the entries named like `5512-88 - Maria Ortiz - Feb 3, 2027 604 PM - hw.py`."""
    time = r"\s(\d{1,2})[_:.h]?(\d\d)(\s?[AaPp]\.?[Mm]\.?)?( ?\(\d+\))?"
    # Some sites separate the name, the date and the file's name with dashes, and others with underscores.
    dashed = re.compile(rf"(\d+)-\d+ - (.+?) ?- ((?:(?!- ).)*?20\d\d\S*){time}(?: ?- (.+))?")
    underscored = re.compile(rf"(\d+)-\d+ - (.+?)_([^_]*?20\d\d[^\s_]*){time}(?:_(.+))?")
    for node in nodes:
        found = dashed.fullmatch(node.name) or underscored.fullmatch(node.name)
        if not found:
            continue
        user, label, day, hour, minute, am_or_pm, _, filename = found.groups()
        if found.re is underscored:
            label = label.replace("_", " ")
        name, other_ids = _brightspace_name(label)
        when = _time(f"{day} {hour}:{minute} {(am_or_pm or '').strip().replace('.', '')}")
        yield Claim(user, node, filename or "", name, [f"brightspace:{user}", *other_ids], when)


def _brightspace_name(label: str) -> tuple[str, list[str]]:
    """Split a label into a name and aliases. Some sites put a username or a student number beside the name."""
    words = [word for word in label.replace("- ", " - ").split() if word != "-"]
    ids = [word for word in words if re.search(r"\d|@", word)]
    starts_with_username = len(words) > 2 and words[0].islower() and words[0] not in ids
    if starts_with_username:
        ids.append(words[0])
    name = " ".join(word for word in words if word not in ids)
    is_team = not name or any(len(each) < 3 for each in ids)  # as in `Team 7`
    if is_team:
        return label, []
    return name, [label, *ids] if ids else []


def _gradescope(nodes: Sequence[Node]) -> Iterator[Claim]:
    """Claim the folders that an export's `submission_metadata.yml` lists, once for each member of a group."""
    named = {node.name: node for node in nodes}
    if "submission_metadata.yml" not in named:
        return
    from bellmark.intake.gradescope import read_metadata

    submitters = read_metadata(named["submission_metadata.yml"])
    people = {(each.sid, each.email) for each in submitters}
    holders = Counter(sid for sid, _ in people)
    members = Counter(each.folder for each in submitters)
    absent = "is listed in submission_metadata.yml, but is not in the download"
    for folder, created_at, name, sid, email in submitters:
        # Staff type the sids, and may give two people the same one.
        unique_sid = sid if holders[sid] == 1 else ""
        student = unique_sid or email or sid or name or folder
        aliases = [alias for alias in (sid, email) if alias and alias != student]
        node = named.get(folder) or Node(folder, fault=absent)
        group = folder if members[folder] > 1 else ""
        yield Claim(student, node, "", name, aliases, _time(created_at), group=group)


def _plain(nodes: Sequence[Node]) -> Iterator[Claim]:
    """Claim every entry for the student whose id is its name. The name less what all share becomes an alias."""
    students = list(map(plain_id, nodes))
    # Cloned repositories are named like `hw1-mortiz`, and files like `mortiz_hw1`.
    before = _shared_words(students)
    after = _shared_words([student[::-1] for student in students])[::-1]
    for node, student in zip(nodes, students):
        core = re.sub(r" \(\d+\)$", "", student).removeprefix(before).removesuffix(after)
        is_short_number = re.fullmatch(r"\d{0,4}", core)
        is_alias = len(students) > 1 and core != student and not is_short_number
        yield Claim(student, node, aliases=[core] if is_alias else [])


def _shared_words(names: list[str]) -> str:
    """Give the whole words with which all names begin, with the separator after them."""
    return re.sub(r"[^-_ ]+$", "", os.path.commonprefix(names))  # noqa: RUF071


def plain_id(node: Node) -> str:
    """Give a folder's name, or a file's name without its ending."""
    name = node.name
    if node.children:
        return name
    ending = CODE.search(name) or ARCHIVE.search(name) or re.search(r"\.[^\W_]{2,6}$", name)
    return name[: ending.start()] if ending and ending.start() > 0 else name


def _time(text: str) -> datetime | None:
    """Read a time. Give None if its language, or the order of its day and month, would have to be guessed."""
    from dateutil import parser

    if not re.search(r"[A-Za-z]{3}|^\d{4}-", text):
        return None
    try:
        return parser.parse(text)
    except (ValueError, OverflowError):
        return None


PLAIN = Layout("plain", _plain)
LAYOUTS = (
    Layout("canvas", _canvas),
    Layout("moodle", _moodle),
    Layout("blackboard", _blackboard),
    Layout("brightspace", _brightspace, cumulative=True),
    Layout("gradescope", _gradescope),
    PLAIN,
)
