"""How each LMS names the entries of its download."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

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
    # The name that the student gave the file. Empty for a folder of their files, or to keep the entry's name.
    filename: str = ""
    name: str = ""
    aliases: Sequence[str] = ()
    submitted_at: datetime | None = None
    late: bool | None = None
    group: str = ""
    # Of two uploads of one exercise's file, the one with the higher number counts.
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
    # Is given the entries at the top of a download, and claims those that it recognises.
    claims: Callable[[Sequence[Node]], Iterable[Claim]]
    # Whether a later attempt adds to the earlier ones, instead of replacing them.
    cumulative: bool = False


def _canvas(nodes: Sequence[Node]) -> list[Claim]:
    # A quiz's entry can be misread as an assignment's, with the question's id for the student's.
    quiz = _canvas_quiz(nodes)
    claimed = {claim.node.name for claim in quiz}
    return quiz + _canvas_assignment([node for node in nodes if node.name not in claimed])


def _canvas_quiz(nodes: Sequence[Node]) -> list[Claim]:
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
    # Both the name and the file's name may hold `_7_`, so an entry can have several readings.
    ids = re.compile(
        r"(?=(?:^|_)(?:(?P<late>LATE|late)_)?(?:anon_(?P<code>[^\W_]+)|(?P<user>[1-9]\d*))"
        r"_(?:(?P<upload>[1-9]\d*)_(?P<file>.+)|(?P<typed>(?:text|link)\.html)$))"
    )
    readings = [
        (node, [m for m in ids.finditer(node.name) if re.fullmatch(r"[^\sA-Z.]*", node.name[: m.start()])])
        for node in nodes
    ]

    def widths(reading: re.Match[str]) -> tuple[int, int]:
        return len(reading["user"] or ""), len(reading["upload"] or "")

    usual = Counter(widths(reading) for _, found in readings for reading in found)

    def claim(node: Node, found: list[re.Match[str]]) -> Claim:
        # A marker settles it. Otherwise ids are as long as the other entries' ids, and longer than a team's number.
        best = max(found, key=lambda m: (bool(m["late"] or m["code"]), usual[widths(m)], widths(m)[0] > 2))
        late, code, user, upload, file, typed = best.groups()
        name, aliases = node.name[: best.start()], [f"canvas:{user}"] if user else []
        return Claim(code or user, node, file or typed, name, aliases, late=bool(late), upload=int(upload or 0))

    claims = [claim(node, found) for node, found in readings if found]
    # Plain files can look the same. hw_1_1001_x.py and hw_1_1002_x.py would be one student's uploads of one file,
    # and a_2027_1_hw.py and b_2027_2_hw.py two people with one id.
    students = {claim.student for claim in claims}
    copies = Counter((claim.student, claim.filename) for claim in claims)
    repeats = any(count > 1 and (len(students) == 1 or len(student) < 3) for (student, _), count in copies.items())
    return [] if repeats or len({claim.name for claim in claims}) >= 2 * len(students) else claims


def _moodle(nodes: Sequence[Node]) -> Iterator[Claim]:
    for node in nodes:
        if found := re.fullmatch(r"(.*?)(?:_(\d+))?_assignsubmission_[a-z]+(?:_(.*))?", node.name):
            name, participant, filename = found.groups()
            aliases = [f"Participant {participant}"] if participant else []
            yield Claim(participant or name, node, filename or "", name, aliases)


def _blackboard(nodes: Sequence[Node]) -> Iterator[Claim]:
    pattern = re.compile(r"(.+?)_attempt_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)")
    entries = [(node, found) for node in nodes if (found := pattern.fullmatch(node.name))]
    people: dict[str, tuple[str, str]] = {}
    originals: dict[str, str] = {}
    for node, found in entries:
        if not found[3]:
            try:
                receipt = decode(node.read(MB))
            except Unreadable:
                continue
            person = re.match(r"[^:\n]*:[ \t]*+(.*)\(([^()\n]+)\)", receipt[:1000])
            if person and found[1].endswith(f"_{person[2]}"):
                people[found[1]] = (person[2], person[1].strip())
            for original, stored in re.findall(r"(?m)^\s?Original filename: *+(.+)\n\s*+Filename: *+(.+)", receipt):
                if stored.startswith(f"{found[1]}_attempt_"):
                    originals[stored.strip()] = re.split(r"[/\\]", original.strip())[-1].lstrip(".")
    # Titles and usernames both may hold `_`. A receipt tells them apart; so does what all entries share.
    titles = {prefix.removesuffix(username) for prefix, (username, _) in people.items()}
    shared = os.path.commonprefix([found[1] for _, found in entries])  # noqa: RUF071
    titles = titles or {shared[: shared.rfind("_") + 1]}
    with_files = {found.group(1, 2) for _, found in entries if found[3]}
    for node, found in entries:
        title = max((title for title in titles if found[1].startswith(title)), key=len, default="")
        username, name = people.get(found[1], (found[1].removeprefix(title), ""))
        if found[3]:
            filename = originals.get(node.name) or found[3]
        else:  # A receipt is hidden from the work, unless it is all that there is.
            filename = ".receipt" if found.group(1, 2) in with_files else ""
        when = _time("{}-{}-{} {}:{}:{}".format(*found[2].split("-")))
        yield Claim(username, node, filename, name, submitted_at=when)


def _brightspace(nodes: Sequence[Node]) -> Iterator[Claim]:
    time = r"\s(\d{1,2})[_:.h]?(\d\d)(\s?[AaPp]\.?[Mm]\.?)?( ?\(\d+\))?"
    # Sites part the name, the date and the file's name with dashes or with underscores.
    dashed = re.compile(rf"(\d+)-\d+ - (.+?) ?- ((?:(?!- ).)*?20\d\d\S*){time}(?: ?- (.+))?")
    underscored = re.compile(rf"(\d+)-\d+ - (.+?)_([^_]*?20\d\d[^\s_]*){time}(?:_(.+))?")
    for node in nodes:
        if found := dashed.fullmatch(node.name) or underscored.fullmatch(node.name):
            user, name, day, hour, minute, half, _, filename = found.groups()
            name = name.replace("_", " ") if found.re is underscored else name
            # Depending on the site, a username or a student number stands before or after the name.
            words = [word for word in name.replace("- ", " - ").split() if word != "-"]
            codes = [word for word in words if re.search(r"\d|@", word)]
            if len(words) > 2 and words[0].islower() and words[0] not in codes:
                codes.append(words[0])
            person = " ".join(word for word in words if word not in codes)
            is_team = any(len(code) < 3 for code in codes) or not person
            when = _time(f"{day} {hour}:{minute} {(half or '').strip().replace('.', '')}")
            aliases = [f"brightspace:{user}", *([] if is_team or not codes else [name, *codes])]
            yield Claim(user, node, filename or "", name if is_team else person, aliases, when)


def _gradescope(nodes: Sequence[Node]) -> Iterator[Claim]:
    named = {node.name: node for node in nodes}
    if "submission_metadata.yml" not in named:
        return
    from bellmark.intake.gradescope import read_metadata

    submitters = read_metadata(named["submission_metadata.yml"])
    holders = Counter(sid for sid, _ in {(each.sid, each.email) for each in submitters})
    members = Counter(each.folder for each in submitters)
    absent = "is listed in submission_metadata.yml, but is not in the download"
    for folder, created_at, name, sid, email in submitters:
        # Staff type the sids, and may give two people the same one.
        student = (sid if holders[sid] == 1 else "") or email or sid or name or folder
        aliases = [alias for alias in (sid, email) if alias and alias != student]
        node, group = named.get(folder) or Node(folder, fault=absent), folder if members[folder] > 1 else ""
        yield Claim(student, node, "", name, aliases, _time(created_at), group=group)


def _plain(nodes: Sequence[Node]) -> Iterator[Claim]:
    students = list(map(plain_id, nodes))
    # Cloned repositories are named like `hw1-mortiz`, and files like `mortiz_hw1`.
    before = re.sub(r"[^-_ ]+$", "", os.path.commonprefix(students))  # noqa: RUF071
    after = re.sub(r"[^-_ ]+$", "", os.path.commonprefix([student[::-1] for student in students]))[::-1]  # noqa: RUF071
    for node, student in zip(nodes, students):
        core = re.sub(r" \(\d+\)$", "", student).removeprefix(before).removesuffix(after)
        is_telling = len(students) > 1 and core != student and not re.fullmatch(r"\d{0,4}", core)
        yield Claim(student, node, aliases=[core] if is_telling else [])


def plain_id(node: Node) -> str:
    """A folder's name, or a file's without its ending."""
    name = node.name
    ending = CODE.search(name) or ARCHIVE.search(name) or re.search(r"\.[^\W_]{2,6}$", name)
    return name[: ending.start()] if ending and ending.start() and not node.children else name


def _time(text: str) -> datetime | None:
    """None where the day is in a language or an order that we would have to guess."""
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
