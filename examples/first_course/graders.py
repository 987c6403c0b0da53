"""The cases of each exercise, with the settings that Bellmark cannot work out from its reference."""

from bellmark import Grader, call, generate, run

from .basics import Node


def integers(rng, count, most=20):
    """Return a list of `count` random integers from -most up to, but not including, `most`."""
    return rng.integers(-most, most, count).tolist()


# The reference changes its argument and returns nothing, so the list afterwards is the answer.
insertion_sort = Grader("insertion_sort", forbid=["sort", "sorted"])
insertion_sort.equivalent("numbers[end - 1] >= numbers[end]", "Swapping equal integers changes nothing.")


@insertion_sort.cases("lists")
def lists(rng):
    return [call(integers(rng, count)) for count in (0, 1, 2, 3, 5, 8, 30)]


largest = Grader("largest")


@largest.cases("any count")
def counts(rng):
    yield from (call(*integers(rng, count)) for count in (0, 1, 2, 3, 4, 9))
    yield from (call(*integers(rng, count), default=99) for count in (0, 2))


# The reference prints and returns nothing, so the output is the answer.
countdown = Grader("countdown")


@countdown.cases("starts")
def starts(rng):
    return [call(start) for start in (0, 1, generate.between(rng, 2, 9), generate.between(rng, 10, 20))]


fibonacci = Grader("fibonacci", exact_type=True)


@fibonacci.cases("first numbers")
def first_numbers(rng):
    return [call().first(count) for count in (1, 5, generate.between(rng, 20, 200))]


parse_age = Grader("parse_age", raises=[ValueError], exact_message=True)


@parse_age.cases("ages")
def ages(rng):
    return [call(str(age)) for age in (0, 130, *rng.integers(1, 130, 4))]


@parse_age.cases("other numbers")
def other_numbers(rng):
    return [call(str(age)) for age in (-1, 131, generate.between(rng, 132, 999))]


has_pair = Grader("has_pair")


@has_pair.cases("short lists", weight=4)
def short_lists(rng):
    yield call([4, 1], 8)
    for count in 0, 2, 3, 5, 8:
        numbers = integers(rng, count)
        total_of_last_two = sum(numbers[-2:])
        yield call(numbers, total_of_last_two)
        yield call(numbers, total_of_last_two + 100)


# A right but slow answer loses only this group.
@has_pair.cases("long lists", seconds=1)
def long_lists(rng):
    evens = [2 * number for number in integers(rng, 20_000, most=10**6)]
    return [call(evens, 1), call(evens, evens[-1] + evens[-2])]


longest_word = Grader("longest_word")


@longest_word.cases("letters")
def letters(rng):
    return [call(letter) for letter in ("a", "z", *generate.shuffled(rng, "bcdefg")[:2])]


total_of = Grader("total_of", must_recurse=True, no_loops=True)


@total_of.cases("chains")
def chains(rng):
    for count in 0, 1, 2, 5, 50:
        chain = None
        for value in integers(rng, count):
            chain = Node(value, chain)
        yield call(chain)


stack = Grader("Stack", raises=[IndexError])


@stack.cases("pushing and popping")
def sequences(rng):
    for count in 0, 1, 2, 6:
        case = call()
        for item in integers(rng, count):
            case = case.then("push", item)
        for _ in range(count + 1):
            case = case.then("size").then("pop")
        yield case


receipt = Grader("receipt")


@receipt.cases("shopping")
def shopping(rng):
    return [run(input=[*rng.integers(5, 2000, count), ""], args=["prices.txt"]) for count in (0, 2, 3, 10)]
