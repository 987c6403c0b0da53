"""The mistakes of every exercise that conditions on evidence, and raises ValueError when that has probability 0."""

from bellmark_graders.mistakes import Mistakes


def add_impossible_evidence_mistakes(mistake: Mistakes) -> None:
    """Add the wrong ways to treat a total of 0. They are edits of the reference's helper `_normalised`."""
    mistake("no-value-error", {"total == 0": "False"})
    mistake("wrong-exception", {"ValueError": "ZeroDivisionError"})
    mistake("tiny-taken-for-zero", {"total == 0": ["total <= 1e-9", "total <= 1e-12"]})


def add_evidence_mistakes(mistake: Mistakes) -> None:
    """Add the wrong ways to use the argument `evidence`."""
    add_impossible_evidence_mistakes(mistake)
    mistake("not-normalised", {"total == 0": "False", "weights / total": "weights"})
    mistake.misreads("ignores-evidence", evidence={})
    mistake.misreads("zero-taken-for-unobserved", evidence=without_zeros)


def without_zeros(evidence: dict[str, int]) -> dict[str, int]:
    return {name: value for name, value in evidence.items() if value != 0}
