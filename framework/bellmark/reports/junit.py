"""JUnit XML, as GitLab and Jenkins read it: a suite for each student, and a case for each exercise.

It keeps to Jenkins' schema, junit-10.xsd, which lets a case have neither properties nor a file.
"""

from collections.abc import Iterable
from xml.etree import ElementTree as xml

from bellmark.marking.result import UNMARKED, ExerciseResult, Result, earned
from bellmark.text import clean

MOST_CHARACTERS = 20_000


def junit(results: Iterable[Result]) -> bytes:
    root = xml.Element("testsuites", name="bellmark")
    for result in results:
        suite = _add(root, "testsuite", name=result.student)
        properties = _add(suite, "properties")
        for exercise in result.exercises:
            _add_facts(properties, exercise)
            _case(suite, result.student, exercise)
        suite.set("skipped", str(len(suite.findall(".//skipped"))))
        if result.notes:
            _add(suite, "system-out", "\n".join(result.notes))
    for element in [root, *root]:
        for total, tag in ("tests", "testcase"), ("failures", "failure"), ("errors", "error"):
            element.set(total, str(len(element.findall(f".//{tag}"))))
    xml.indent(root)
    return bytes(xml.tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _is_marked(exercise: ExerciseResult) -> bool:
    return exercise.score is not None and exercise.status not in UNMARKED


def _add_facts(properties: xml.Element, exercise: ExerciseResult) -> None:
    score = exercise.score if _is_marked(exercise) else None
    facts = {"score": score, "max_score": exercise.max_score, "mistake": exercise.mistake, "file": exercise.file}
    for name, value in facts.items():
        if value is not None:
            _add(properties, "property", name=f"{exercise.name}.{name}", value=value)


def _case(suite: xml.Element, student: str, exercise: ExerciseResult) -> None:
    case = _add(suite, "testcase", classname=student, name=exercise.name)
    marked = _is_marked(exercise)
    if marked and exercise.status == "passed":
        return
    if exercise.state == "unchecked":
        _add(case, "skipped", exercise.feedback)
        return
    message = f"{exercise.state}: {earned(exercise) if marked else 'no mark'}"
    # The message is repeated in the text, since that is all that GitLab shows.
    text = f"{message}\n\n{exercise.feedback}".strip()
    _add(case, "failure" if marked else "error", text, type=exercise.status, message=message)


def _add(parent: xml.Element, tag: str, text: str = "", **attributes: object) -> xml.Element:
    """Add a child element. Its texts are cleaned, since ElementTree would write characters that XML forbids."""
    given = {name: clean(str(value)) for name, value in attributes.items() if value is not None}
    element = xml.SubElement(parent, tag, given)
    element.text = clean(text[:MOST_CHARACTERS]) or None
    return element
