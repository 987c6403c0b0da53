"""The command line. Start-up is most of a user's wait, so each command imports what it needs when it is called."""

import io
import os
import sys
from typing import Any

import click

from bellmark.cli import author, review, staff, student
from bellmark.errors import BellmarkError, InputError, unknown
from bellmark.text import clean

COMMANDS = {**student.group.commands, **staff.group.commands, **review.group.commands, **author.group.commands}


class Commands(click.Group):
    """A group of commands that suggests near names, and turns expected errors into a message and an exit code."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.commands:
            raise click.UsageError(unknown("command", cmd_name, self.commands), ctx)
        return self.commands[cmd_name]

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BellmarkError as error:
            click.echo(clean(f"Error: {error}"), err=True)
            ctx.exit(error.exit_code)
        except BrokenPipeError:
            raise
        except OSError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(InputError.exit_code)
        except KeyboardInterrupt:
            click.echo("\nStopped.", err=True)
            ctx.exit(130)


@click.group(cls=Commands, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="bellmark")
def main() -> None:
    """Check and grade programming exercises, and name the mistakes."""
    # Idle BLAS threads only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
