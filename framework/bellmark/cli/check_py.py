"""The command line of a handout's check.py. It has the students' commands, and runs `check` if none is named."""

from pathlib import Path

import click

from bellmark import cli

FOR_STUDENTS = {name: command for name, command in cli.student.group.commands.items() if name != "start"}


class StudentCommands(cli.Commands):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else None
        names_a_command = first in FOR_STUDENTS or first in ctx.help_option_names
        if first is None or (not names_a_command and (first.startswith("-") or Path(first).exists())):
            args = ["check", *args]
        return super().parse_args(ctx, args)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in FOR_STUDENTS:
            from bellmark.student.workspace import find_suite

            if cmd_name in find_suite(Path()).wanted:
                raise click.UsageError(f"To check one exercise: python check.py --only {cmd_name}", ctx)
        command = super().get_command(ctx, cmd_name)
        for option in command.params:  # a handout has only one assignment and seed
            if isinstance(option, click.Option) and option.name in ("assignment", "seed"):
                option.hidden = True
        return command


main = StudentCommands(
    commands=FOR_STUDENTS,
    callback=cli.main.callback,
    context_settings=cli.main.context_settings,
    help="Check your work. With no command, it runs `check`, as in: python check.py --watch\n\n"
    "For its other options: python check.py check --help",
)
