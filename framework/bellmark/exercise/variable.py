"""A variable as an exercise."""

import inspect
import re
from types import ModuleType
from typing import Any


class Variable:
    """A module's variable, offered as a stub or as its reference. The comment above the stub's line is the task.

    Args:
        module: A module of stubs, with the line `name = ...`, or a module of solutions, with the answer.
        name: The variable's name.

    Raises:
        ValueError: The module has no such variable.
    """

    def __init__(self, module: ModuleType, name: str) -> None:
        if name not in vars(module):
            raise ValueError(f"{module.__name__} has no variable {name}")
        self.module, self.name = module, name
        self.__module__ = module.__name__

    @property
    def value(self) -> Any:
        """The variable's current value."""
        return vars(self.module)[self.name]

    @property
    def comment(self) -> str:
        """The comment directly above the variable's assignment, without its `#` signs."""
        found = re.search(rf"(?m)((?:^#.*\n)+){self.name}\b *[:=]", inspect.getsource(self.module))
        return re.sub(r"(?m)^# ?", "", found[1]).strip() if found else ""
