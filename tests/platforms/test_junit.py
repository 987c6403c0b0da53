from xml.etree import ElementTree as xml

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bellmark.marking.result import ExerciseResult, Result
from bellmark.reports.junit import junit

pytestmark = pytest.mark.fast

ANY_TEXT = st.text(st.characters() | st.sampled_from("\x00\x1b\ud800\uffff<&]>\r"))


@given(ANY_TEXT)
def test_any_text_gives_valid_xml(text):
    result = Result.of(text, [ExerciseResult("f", "failed", 1, 2, text, text, text)], [text])
    assert xml.fromstring(junit([result])).find(".//failure").text.startswith("failed: 1 of 2 points")


def test_unmarked_work_is_an_error_without_a_score():
    outcomes = ("passed", 2), ("failed", 0.5), ("grader_error", None), ("needs_review", None)
    result = Result.of("007", [ExerciseResult(status, status, score, 2) for status, score in outcomes])
    root = xml.fromstring(junit([result, result]))
    assert [root.get(total) for total in ("tests", "failures", "errors")] == ["8", "2", "4"]
    assert [[child.tag for child in case] for case in root[0].iter("testcase")] == [
        [],
        ["failure"],
        ["error"],
        ["error"],
    ]
    facts = {fact.get("name"): fact.get("value") for fact in root[0].iter("property")}
    assert {name: value for name, value in facts.items() if name.endswith(".score")} == {
        "passed.score": "2",
        "failed.score": "0.5",
    }


# Of what Jenkins' junit-10.xsd allows each element: attributes, and children.
SCHEMA = {
    "testsuites": ("name time tests failures errors", "testsuite"),
    "testsuite": ("name time tests failures errors skipped", "properties testcase system-out"),
    "properties": ("", "property"),
    "property": ("name value", ""),
    "testcase": ("name time classname", "skipped error failure system-out"),
    "failure": ("type message", ""),
    "error": ("type message", ""),
    "skipped": ("", ""),
    "system-out": ("", ""),
}


def test_it_keeps_to_the_schema_of_jenkins():
    outcomes = ("passed", 2), ("failed", 0.5), ("needs_review", None), ("unchecked", 0)
    exercises = [ExerciseResult(status, status, score, 2, "slip", "Why.", "a.py", 3) for status, score in outcomes]
    root = xml.fromstring(junit([Result.of("007", exercises, ["A note."])]))
    assert root[0].get("skipped") == "1"
    for element in root.iter():
        attributes, children = SCHEMA[element.tag]
        assert set(element.attrib) <= set(attributes.split())
        assert {child.tag for child in element} <= set(children.split())
