"""Calls that are ready to be sent to a child, and the reading of its replies to them."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from bellmark.cases.answers import encode_outcome, frozen
from bellmark.cases.call import Call
from bellmark.cases.case import Outcome
from bellmark.cases.observed import Observed
from bellmark.cases.plain import pack_plain_calls
from bellmark.values import wire

# The bytes that a reply may spend on what was printed or raised.
BESIDE_THE_ANSWER = 16 << 10


class Batch:
    def __init__(self, calls: Iterable[Call], observed: Observed | None = None, answers: Sequence[Any] = ()) -> None:
        """`answers` are the likeliest answers, if they are known. They are never sent."""
        listed = list(calls)
        plain = pack_plain_calls(listed, observed) if observed else None
        self.is_plain = plain is not None
        self.encoded = plain or wire.encode(listed)
        # The most bytes that the reply to each call may take.
        self.most_bytes = [call.room + BESIDE_THE_ANSWER for call in listed]
        self._likely_replies = [encode_outcome(Outcome(frozen(answer))) for answer in answers]
        self._likely_outcomes = [Outcome(answer) for answer in answers]

    def outcome(self, position: int, reply: bytes) -> Outcome:
        """Decode the reply to one call. Raises ValueError if it is damaged."""
        if self._likely_replies and reply == self._likely_replies[position]:
            return self._likely_outcomes[position]
        outcome: Outcome = wire.decode(reply, Outcome)
        return outcome

    def outcomes(self, joined_replies: bytes) -> list[Outcome]:
        """Decode the replies to all the calls, sent as one message. Raises ValueError if any is damaged or too long."""
        try:
            replies = msgspec.msgpack.decode(joined_replies, type=list[bytes])
        except msgspec.DecodeError as error:
            raise ValueError(f"unreadable replies: {error}") from None
        if any(len(reply) > most for reply, most in zip(replies, self.most_bytes, strict=True)):
            raise ValueError("a reply is too long")
        return [self.outcome(position, reply) for position, reply in enumerate(replies)]
