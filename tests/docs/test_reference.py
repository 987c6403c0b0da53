"""The reference lists exactly what exists, and no page's prose names a command or an option that does not."""

import inspect
import re

import click
import pytest
import yaml

import bellmark as api
from bellmark.cli import main
from docs.pages import PAGES, File, prose, read, section, spans, steps
from support import ROOT, bellmark, check, write

REFERENCE = "docs/reference.md"
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
OTHER_PROGRAMS_OPTIONS = {"--host", "--no-dashboard", "--protocol", "--user", "--lf", "--junitxml"}
CONTEXT = click.Context(main)
COMMANDS = {name: main.get_command(CONTEXT, name) for name in main.list_commands(CONTEXT)}


def options(command):
    """Map each of a command's options to whether it is required."""
    flags = [param for param in command.params if isinstance(param, click.Option)]
    return {name: param.required for param in flags for name in [param.opts[0], *param.secondary_opts]}


def first_column(heading, page=REFERENCE):
    """List the inline code in the first column of the tables under a heading."""
    cells = re.findall(r"(?m)^\| (`.*?`) \|", section(page, heading))
    return spans(" ".join(cells))


@pytest.mark.fast
def test_the_commands_are_listed_with_their_arguments_and_options():
    listed = {}
    for synopsis in first_column("Commands"):
        name, *arguments = re.split(r" \[?--", synopsis)[0].split()
        listed[name] = arguments, {option: f"[{option}" not in synopsis for option in OPTION.findall(synopsis)}

    assert listed == {
        name: (" ".join(command.collect_usage_pieces(CONTEXT)[1:]).split(), options(command))
        for name, command in COMMANDS.items()
    }


@pytest.mark.fast
@pytest.mark.parametrize("page", PAGES)
def test_commands_and_options_in_prose_exist(page):
    everywhere = {"--help", "--version", *(option for command in COMMANDS.values() for option in options(command))}
    for span in spans(prose(page)):
        words = re.sub(r"^(bellmark|python check\.py) (?=[a-z])", "", span).split()
        if words != span.split() or words[0] in COMMANDS:
            assert set(OPTION.findall(span)) <= {"--help", *options(COMMANDS[words[0]])}, span
        elif span.startswith(("--", "bellmark ", "python check.py ")):
            assert set(OPTION.findall(span)) <= everywhere | OTHER_PROGRAMS_OPTIONS, span
        elif words[0] == "make" and words[1:]:
            assert f"\n{words[1]}:" in read("Makefile"), span


@pytest.mark.parametrize("place", ["", "limits", "tolerance", "exercises.gibbs_sample"])
def test_the_example_assignment_has_every_key(place, tmp_path):
    [example] = [step for step in steps(section(REFERENCE, "Assignment files")) if isinstance(step, File)]
    keys = whole = yaml.safe_load(example.text)
    for key in filter(None, place.split(".")):
        keys = keys[key]
    listed = sorted(keys)

    # The refusal of an unknown key names the real ones.
    keys["zzzz"] = 1
    write(tmp_path, {"wrong.yaml": yaml.safe_dump(whole)})
    refusal = bellmark("list", "--assignment", tmp_path / "wrong.yaml", code=2).stderr
    assert refusal.endswith(f"Choose from: {', '.join(listed)}.\n")


@pytest.mark.fast
def test_the_table_of_judges_has_every_public_judge():
    public = {name: getattr(api, name) for name in dir(api)}
    judges = {name for name, value in public.items() if inspect.isclass(value) and issubclass(value, api.Judge)}
    listed = {call.partition("(")[0] for call in first_column("Judges", page="docs/graders.md")}
    assert listed == judges - {"Judge"}


@pytest.mark.fast
def test_every_keyword_of_a_grader_is_shown():
    shown = re.findall(r"(\w+)=", prose("docs/graders.md") + prose("docs/kinds-of-exercise.md"))
    keywords = set(inspect.signature(api.Grader).parameters) - {"exercise"}
    assert keywords <= set(shown)


def test_every_key_of_an_exercises_result_is_explained():
    result = check(ROOT / "examples/class/s002", "--only", "q_update")["q_update"]
    assert set(first_column("Results")) == {*result, "notes", "cases", "final"}
