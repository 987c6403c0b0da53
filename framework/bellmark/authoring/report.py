"""What `verify` finds out about one exercise."""

from dataclasses import dataclass, field


@dataclass
class Audit:
    name: str
    # What must be mended.
    gaps: list[str] = field(default_factory=list)
    # What the author should look over, though it need not be wrong.
    remarks: list[str] = field(default_factory=list)
    cases: int = 0
    mistakes: int = 0
    mutants: int = 0
    # How many mutants pass, and are taken to be as right as the reference.
    equivalent: int = 0
    # How long the reference takes over all the cases.
    seconds: float = 0.0
