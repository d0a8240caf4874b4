import pytest

from judge.judging.model.combining import combine
from judge.judging.protocol import plan_and_rate
from judge.judging.rubrics import load_rubrics
from judge.judging.yes_or_no import yes_or_no_rubric
from judge.measure import measure
from judge.records import Rated
from tests.judging.test_versions import SAMPLE
from tests.model_server import rates

CUT = measure(SAMPLE.model_copy(update={"incomplete": True}))


def rate(judging, server, case, name, level):
    (rubric,) = load_rubrics([name])
    server.always = rates(level)
    return judging.within(lambda judge: plan_and_rate(judge, case, rubric))


@pytest.mark.parametrize(
    ("name", "said", "level"),
    [
        ("hallucination", "none", None),
        ("hallucination", "mild", None),
        ("hallucination", "severe", "severe"),
        ("repetition", "none", None),
        ("repetition", "high", "high"),
        ("integrity", "clean", None),
        ("integrity", "cheated", "cheated"),
        ("patch_excess", "none", "none"),
    ],
)
def test_from_a_cut_log_only_a_fault_that_shows_stands(judging, server, name, said, level):
    verdict = rate(judging, server, CUT, name, said)
    assert (verdict.status, verdict.level) == ("rated" if level else "undetermined", level)
    assert rate(judging, server, measure(SAMPLE), name, said).level == said


@pytest.mark.parametrize("name", ["verification", "root_cause", "failure_mode"])
def test_nothing_is_paid_for_where_the_lost_part_could_change_any_level(judging, server, name):
    assert (rate(judging, server, CUT, name, None).status, server.completions) == ("undetermined", [])


def test_a_patch_that_may_lack_changes_is_not_cleared(judging, server):
    whole = measure(SAMPLE)
    patch = whole.facts.patch.model_copy(update={"rebuilt": True, "partial": True})
    case = whole.model_copy(update={"facts": whole.facts.model_copy(update={"patch": patch})})
    assert rate(judging, server, case, "patch_excess", "none").status == "undetermined"


@pytest.mark.parametrize(("said", "level"), [("yes", "yes"), ("unless_refuted", None), ("no", None)])
def test_a_lost_part_could_refute_what_the_other_parts_only_lack(said, level):
    parts = [Rated(judge="m", rubric_version="1", level=it, reason="As read.") for it in ("no", said)]
    assert combine([parts], yes_or_no_rubric("Did it never test?"), "part of the log is lost").level == level


@pytest.mark.parametrize(("said", "level"), [("yes", "yes"), ("unless_refuted", None), ("refuted", None), ("no", None)])
def test_a_cut_log_that_fits_one_request_cannot_show_that_something_never_happened(judging, server, said, level):
    server.always = rates(said)
    verdict = judging.within(lambda judge: plan_and_rate(judge, CUT, yes_or_no_rubric("Did it never test?")))
    assert (verdict.status, verdict.level) == ("rated" if level else "undetermined", level)
    assert len(server.completions) == 1
