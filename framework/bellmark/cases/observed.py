"""What is run, and which of a call's effects make up the answer."""

from typing import Literal

import msgspec

from bellmark.cases.call import Call, CallStep
from bellmark.values.place import ANSWER

Form = Literal["function", "variable", "program", "tests"]
# The forms whose answer is a whole file, and not one name in it.
WHOLE_FILES = "program", "tests"
# What may count of a method: its result, what it prints, and its arguments afterwards.
Effect = Literal["result", "output", "arguments"]
RESULT, OUTPUT, EXIT_CODE = "The returned value", "The output", "The exit code"


class Observed(msgspec.Struct):
    """The same for all of an exercise's cases. The defaults are those of a pure function."""

    form: Form = "function"
    result: bool = True
    # The positions or keys of the result that are the student's own business.
    ignored: list[int | str] = []
    output: bool = False
    # Prompts are part of the output.
    prompts: bool = False
    exit_code: bool = False
    # The reference writes files. Each call names those that are read back.
    files: bool = False
    # The arguments whose values afterwards are part of the answer, and those that may be changed freely.
    arguments: list[str] = []
    free: list[str] = []
    # A method that is not listed counts for its result. One with no effects must only not raise.
    methods: dict[str, list[Effect]] = {}
    # The result may share no changeable object with the arguments, nor hold one twice.
    fresh: bool = False
    # The exceptions that the task asks for. The steps go on after one of these.
    raises: list[str] = []

    def part_names(self, call: Call) -> list[str]:
        """Name the parts of this call's answer, in their order."""
        if call.steps:
            names = [RESULT]
        else:
            counts = {RESULT: self.result, OUTPUT: self.output, EXIT_CODE: self.exit_code}
            names = [name for name in counts if counts[name]]
            names += [after_the_call(name) for name in self.arguments if name in call.args]
        return names + [the_file(name) for name in (call.surroundings.outputs if call.surroundings else ())]

    def answer_name(self, call: Call) -> str:
        """Return what feedback calls this call's whole answer."""
        names = self.part_names(call)
        return names[0] if len(names) == 1 and names != [RESULT] else ANSWER


def after_the_call(argument: str) -> str:
    return f"`{argument}` after the call"


def the_file(name: str) -> str:
    return f"The file {name}"


def arguments_of(step: CallStep) -> str:
    """Name a method's arguments, as one of the things that a call may change."""
    return f"the arguments of {step.name}"
