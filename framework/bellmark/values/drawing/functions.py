"""Small functions to pass as arguments. A `Callable` hint gets those whose own hints match it."""


def double(x: int) -> int:
    return 2 * x


def add_three(x: int) -> int:
    return x + 3


def negate(x: int) -> int:
    return -x


def last_digit(x: int) -> int:
    return abs(x) % 10


def is_even(x: int) -> bool:
    return x % 2 == 0


def is_positive(x: int) -> bool:
    return x > 0


def add(x: int, y: int) -> int:
    return x + y


def subtract(x: int, y: int) -> int:
    return x - y


def larger(x: int, y: int) -> int:
    return max(x, y)


def is_less(x: int, y: int) -> bool:
    return x < y


def half(x: float) -> float:
    return x / 2


def line(x: float) -> float:
    return 3 * x - 1


def bump(x: float) -> float:
    return 1 / (1 + x * x)


def is_negative(x: float) -> bool:
    return x < 0


def is_small(x: float) -> bool:
    return abs(x) < 3


def midpoint(x: float, y: float) -> float:
    return (x + y) / 2


def difference(x: float, y: float) -> float:
    return x - y


def shout(text: str) -> str:
    return text.upper()


def initial(text: str) -> str:
    return text[:1]


def length(text: str) -> int:
    return len(text)


def is_short(text: str) -> bool:
    return len(text) < 3


def joined(first: str, second: str) -> str:
    return first + second
