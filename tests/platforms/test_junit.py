from xml.etree import ElementTree as xml

from hypothesis import given
from hypothesis import strategies as st

from bellmark.marking.result import ExerciseResult, Result
from bellmark.reports.junit import junit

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
    assert [[child.tag for child in case][1:] for case in root[0]] == [[], ["failure"], ["error"], ["error"]]
    assert [score.get("value") for score in root[0].findall(".//property[@name='score']")] == ["2", "0.5"]
