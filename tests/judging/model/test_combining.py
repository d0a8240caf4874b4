import pytest

from judge.judging.model.combining import combine
from judge.records import Rated, Unscored
from tests.judging.model.harness import RUBRIC
from tests.model_server import rates

FAILED = Unscored(judge="m", rubric_version="1", error="no reply")


def rated(level):
    return Rated(judge="m", rubric_version="1", level=level, reason=f"because {level}")


@pytest.mark.parametrize(("good", "worst"), [("first", "many"), ("last", "no")])
def test_the_worst_part_stands_against_any_majority(good, worst):
    parts = [rated(level) for level in ("few", "few", "many", "no", "few")]
    assert combine([parts], RUBRIC.model_copy(update={"good": good})) == rated(worst)


def test_a_failed_part_leaves_no_rating_but_keeps_the_finding_as_a_claim():
    verdict = combine([[rated("no"), FAILED, rated("some")]], RUBRIC)
    assert (verdict.status, verdict.claimed_level) == ("unscored", "some")


@pytest.mark.parametrize(
    ("good", "levels", "level", "flip_rate"),
    [
        ("first", "no no few many many", "few", 0.8),
        ("first", "some few", "some", 0.5),
        ("first", "few some", "few", 0.5),
        (None, "no many few many", "many", 0.5),
    ],
)
def test_samples_give_the_median_or_the_mode(good, levels, level, flip_rate):
    verdict = combine([[rated(one)] for one in levels.split()], RUBRIC.model_copy(update={"good": good}))
    assert (verdict.level, verdict.reason, verdict.flip_rate) == (level, f"because {level}", flip_rate)


def test_only_the_failed_sample_is_asked_again(judging, server):
    server.script = [rates("many"), "refusal", rates("no")]
    assert judging.rate(samples=3, concurrency=1).status == "unscored"
    verdict = judging.rate(samples=3)
    assert (verdict.level, verdict.samples, len(server.completions)) == ("few", ("many", "few", "no"), 4)
