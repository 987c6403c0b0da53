"""How late work is. All arithmetic is in elapsed time, so a change of the clocks neither gives nor takes an hour."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import msgspec

from bellmark.gradebook.deadlines import zone_of
from bellmark.gradebook.records import Policy, Ruling

DAY = 24 * 3600


class Lateness(msgspec.Struct, frozen=True):
    # Periods of 24 hours begun since the deadline and its grace. With a doubt, this is a guess.
    days: int = 0
    # The penalty, as a percentage of the student's points.
    percent: float = 0
    # Why a person must say how late the work is. Until then no export has the total.
    doubt: str = ""
    # The guess has no support, so there is not even a provisional total.
    is_unknown: bool = False
    # There was a doubt, and a person has said how many days it is.
    is_ruled: bool = False


class Timing(msgspec.Struct, frozen=True):
    """All that tells when a student's work came in, and when it was due."""

    student: str
    submitted_at: datetime | None = None
    # The LMS's own `LATE` marker, where it has one.
    marker: bool | None = None
    # The roster gives the day, but no hour.
    is_day_only: bool = False
    # Why the roster's time, or its lack of one, may be wrong for this work.
    doubt: str = ""
    # The roster's extension, and how it is written there.
    extension: datetime | None = None
    extension_text: str = ""
    # The version of the student's files.
    version: str = ""


class Timeliness(NamedTuple):
    """All that the policy makes of one student's time of submission."""

    timing: Timing
    late: Lateness
    extended_until: datetime | None


def lateness(policy: Policy, timing: Timing, team: Iterable[Timing] = ()) -> Lateness:
    """Work out how late the work is. `team` is everyone who shares it. A person's ruling settles a doubt."""
    if policy.deadline_removed:
        return Lateness()
    late = _measured(policy, timing, team) if policy.deadline and timing.submitted_at else _guessed(policy, timing)
    is_penalised = policy.late_penalty and policy.max_penalty
    if not is_penalised:
        return Lateness(late.days)
    if late.doubt and (ruling := _ruling_on(policy, timing)):
        late = Lateness(ruling.days, is_ruled=True)
    return msgspec.structs.replace(late, percent=percent_for(policy, late.days))


def _ruling_on(policy: Policy, timing: Timing) -> Ruling | None:
    """Give a person's ruling, unless the files or the deadline have changed since it was made."""
    ruling = policy.rulings.get(timing.student)
    if ruling and ruling.version == timing.version and ruling.deadline == deadline_of(policy, timing):
        return ruling
    return None


def deadline_of(policy: Policy, timing: Timing) -> datetime | None:
    """Give the latest of the class's deadline and the student's extensions."""
    if not policy.deadline:
        return None
    deadline = policy.deadline.astimezone(UTC)
    return max(deadline, extension_of(policy, timing) or deadline)


def extension_of(policy: Policy, timing: Timing) -> datetime | None:
    """Give the later of the extension that staff typed and the roster's."""
    if not timing.extension and timing.student not in policy.extensions:
        return None
    extensions = filter(None, [policy.extensions.get(timing.student), timing.extension])
    return max(zoned(policy, each).astimezone(UTC) for each in extensions)


def _measured(policy: Policy, timing: Timing, team: Iterable[Timing]) -> Lateness:
    """Measure the time of submission against the student's deadline."""
    assert timing.submitted_at
    days = _days(policy, timing.submitted_at, timing)
    if timing.doubt:
        return Lateness(days, doubt=timing.doubt)
    has_unreadable_extension = timing.extension_text and not timing.extension
    if days and has_unreadable_extension and timing.student not in policy.extensions:
        doubt = f"Late, but the roster has an extension that cannot be read: {timing.extension_text!r:.80}."
        return Lateness(days, doubt=doubt, is_unknown=True)
    if timing.is_day_only and days != _days(policy, timing.submitted_at + timedelta(seconds=DAY - 1), timing):
        return Lateness(days, doubt="The roster has the day of submission, but the penalty depends on the hour.")
    mates = (mate for mate in team if mate.student != timing.student)
    if days and any(_days(policy, timing.submitted_at, mate) < days for mate in mates):
        return Lateness(days, doubt="Late, but another member of the group has an extension.")
    return Lateness(days)


def _guessed(policy: Policy, timing: Timing) -> Lateness:
    """Go by the LMS's `LATE` marker, taking it to refer to the first deadline that the policy had."""
    days, deadline = int(bool(timing.marker)), deadline_of(policy, timing)
    if not deadline and not timing.marker:
        return Lateness()
    seconds_moved = (deadline - (policy.first_deadline or deadline)).total_seconds() if deadline else 0
    if timing.marker is None:
        return Lateness(doubt="There is no time of submission to measure against the deadline.")
    if not timing.marker:
        earlier = "Not marked late, but the deadline has been moved to an earlier time." if seconds_moved < 0 else ""
        return Lateness(doubt=timing.doubt or earlier)
    if deadline != policy.deadline or timing.extension_text:
        return Lateness(doubt="Marked late, with an extension but no time of submission.")
    if seconds_moved > 0:
        return Lateness(days, doubt="Marked late, but the deadline has been moved since.", is_unknown=True)
    depends_on_how_late = policy.grace_minutes or policy.late_penalty < policy.max_penalty
    if depends_on_how_late:
        return Lateness(days, doubt="The LMS says that this is late, but not by how much.")
    return Lateness(days)


def _days(policy: Policy, submitted_at: datetime, timing: Timing) -> int:
    """Count the periods of 24 hours begun between this student's deadline and a time."""
    deadline = deadline_of(policy, timing)
    assert deadline
    over = math.floor(zoned(policy, submitted_at).timestamp()) - deadline.timestamp() - 60 * policy.grace_minutes
    return max(0, math.ceil(over / DAY))


def penalty_on(earned: float, percent: float) -> float:
    """Give the points that lateness costs."""
    return earned if percent == 100 else min(earned, round(earned * percent / 100, 2))


def percent_for(policy: Policy, days: int) -> float:
    return min(days * policy.late_penalty, policy.max_penalty)


def local_time(policy: Policy, moment: datetime) -> datetime:
    """Give a time as the clocks in the deadline's zone show it."""
    return zoned(policy, moment).astimezone(zone_of(policy.zone or "Z"))


def zoned(policy: Policy, moment: datetime) -> datetime:
    """Put a time without a zone in the deadline's. In the hour that the clocks repeat, take the earlier reading."""
    return moment if moment.tzinfo else moment.replace(tzinfo=zone_of(policy.zone or "Z"))
