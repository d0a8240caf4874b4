"""Ties, undetermined verdicts, later corrections, and the plain verdict on a judge."""

import pytest

from judge.insight.audit import audit
from judge.insight.profile import profile
from judge.study.labels import amend_label, label_queue, put_label
from tests.insight.audit.test_auditing import audited, label_file
from tests.insight.studies import RUBRICS

REPETITION = RUBRICS["repetition"]


def words(result):
    return " ".join(result.out.split())


def only_line(staged, **options):
    (line,) = audit(staged.study, **options).lines
    return line


@pytest.fixture
def split(staged):
    """Two raters label 11 runs, and each flags 4. They split on runs 2 to 5. The judge flags runs 0 to 3."""
    for task in range(11):
        run_id = staged.add("a", task, repetition="high" if task < 4 else "none")
        for rater, flagged in (("ann", (0, 1, 2, 3)), ("bo", (0, 1, 4, 5))):
            put_label(staged.study, run_id, REPETITION, "high" if task in flagged else "none", rater, draw=0)
    return staged


def test_a_tie_counts_half_each_way(split, cli):
    line = only_line(split)
    assert (line.n, line.ties, line.agreed, line.disagreed) == (11, 4, 9, 4)
    assert line.corrected[0].labels_rate == pytest.approx(4 / 11)
    assert {name: (each.agreed, each.flagged) for name, each in line.by_rater.items()} == {"ann": (11, 4), "bo": (7, 4)}
    assert (line.flags.flagged, line.flags.caught, line.flags.false_alarms) == (4, 3, 1)
    assert (line.confusion[3][3], line.lean.higher, line.lean.lower) == (3, 1, 1)
    assert line.kappa == pytest.approx(17 / 28)
    assert "agreed with people on 9 of 11 runs" in words(cli("audit"))


def test_the_terminal_opens_with_the_verdict_and_explains_coefficients_when_asked(split, cli):
    assert cli("audit").out.startswith("repetition, model against people: Too early to say")
    assert "Gwet" not in cli("audit").out
    assert "Gwet's AC1: Stays high when one level dominates" in words(cli("audit", "--coefficients"))


def test_a_tie_among_unordered_levels_still_adds_up_to_the_whole(staged):
    rubric = RUBRICS["failure_mode"]
    for task in range(3):
        run_id = staged.add("a", task, False, failure_mode=rubric.level_names[0])
        for rater, level in zip("xyz", rubric.level_names, strict=False):
            put_label(staged.study, run_id, rubric, level, rater, draw=0)
    line = only_line(staged)
    assert (line.n, line.accuracy) == (3, pytest.approx(1 / 3))
    assert sum(rate.labels_rate for rate in line.corrected) == pytest.approx(1)


def test_a_settlement_decides_a_tie_but_overrides_no_majority(split, cli):
    amend_label(split.study, "a/t4", REPETITION, "cy", settled="none")
    amend_label(split.study, "a/t0", REPETITION, "cy", settled="none")
    line = only_line(split)
    assert (line.ties, line.settled, line.agreed, line.after_review.agreed) == (3, 1, 9.5, 8.5)
    assert (line.raters, line.by_rater["bo"].agreed, line.ceiling.agreed) == (("ann", "bo"), 7, 7)
    assert "9.5 of 11" in words(cli("audit"))


def test_a_tie_can_be_found_even_if_the_judge_could_not_tell(split):
    split.rate("a/t4", repetition="undetermined")
    (tie,) = only_line(split).other_ties
    assert (tie.run_id, tie.level, [label.label for label in tie.labels]) == ("a/t4", "undetermined", ["none", "high"])


def test_a_correction_after_the_verdict_is_shown_apart(split, cli):
    amend_label(split.study, "a/t4", REPETITION, "bo", revised="none", note="I misread step 3")
    line = only_line(split)
    assert (line.agreed, line.revised, line.after_review.agreed) == (9, 1, 9.5)
    (changed,) = (each for each in line.disagreements if each.run_id == "a/t4")
    assert [(label.label, label.revised) for label in changed.labels] == [("none", None), ("high", "none")]
    assert only_line(split, revised=True).agreed == 9.5
    assert "flatters the judge" in words(cli("audit", "--revised"))


def test_a_withdrawn_label_counts_nowhere_but_is_mentioned(split, cli):
    amend_label(split.study, "a/t4", REPETITION, "bo", withdrawn=True)
    line = only_line(split)
    assert (line.ties, line.withdrawn, line.by_rater["bo"].n) == (3, 1, 10)
    assert "Withdrawn: 1 label" in words(cli("audit"))


def test_one_coarse_label_changes_nobody_elses_scale(staged):
    line = audited(staged, [("none", "low")] * 6 + [("high", "high")] * 4 + [("none|low|moderate", "low")])
    assert (line.levels, line.n, line.accuracy, line.too_coarse) == (REPETITION.level_names, 10, 0.4, 1)
    assert (line.flags.flagged, line.flags.passed) == (4, 7)


def test_an_undetermined_verdict_is_in_every_figure_that_it_bears_on(staged, cli):
    levels = ["high"] * 2 + ["undetermined"] * 6 + ["none"] * 4
    for task, level in enumerate(levels):
        run_id = staged.add("a", task, repetition=level)
        put_label(staged.study, run_id, REPETITION, "high" if task < 6 else "none", "ann", draw=0)
    line = only_line(staged)
    assert (line.n, line.undetermined, line.accuracy, line.accuracy_bounds) == (6, 6, 1, (0.5, 1))
    assert (line.by_level[3].recall, line.by_level[3].undetermined) == (pytest.approx(2 / 6), 4)
    assert (line.flags.caught, line.flags.flagged, line.trust.kappa) == (2, 6, pytest.approx(1 / 3))
    assert (line.by_system["a"].undetermined, line.by_rater["ann"].undetermined) == (6, 6)
    (rate,) = line.corrected
    assert (rate.judge_rate, rate.undetermined, rate.rate) == (pytest.approx(2 / 12), 6, 0.5)
    assert rate.judge_rate == profile(staged.study).systems[0].estimates["repetition"].value
    assert all(text in words(cli("audit")) for text in ("could not tell on 6 more", "at least 17%"))
    assert "over all 12 runs, with undetermined as not flagged." in words(cli("audit"))
    assert "On the levels of the 6 runs that both rated, it is 1.00." in words(cli("audit"))


def test_a_reference_judge_that_cannot_tell_is_counted(staged):
    run_ids = [staged.add("a", task, repetition=level) for task, level in enumerate(["low", "undetermined"])]
    staged.enrol("other", REPETITION)
    for run_id in run_ids:
        staged.rate(run_id, repetition="low")
    line = only_line(staged)
    assert (line.n, line.reference_undetermined, line.trust) == (1, 1, None)


@pytest.mark.parametrize(
    ("pairs", "answer"),
    [
        ({("high", "high"): 20, ("none", "low"): 30}, "yes"),
        ({("high", "high"): 20, ("none", "none"): 10, ("none", "undetermined"): 20}, "partly"),
        ({("high", "high"): 40, ("none", "none"): 40, ("high", "none"): 12, ("none", "high"): 12}, "partly"),
        ({("high", "high"): 40, ("none", "none"): 40, ("high", "none"): 8, ("none", "high"): 8}, "probably"),
        ({("high", "high"): 10, ("none", "none"): 10, ("high", "none"): 10, ("none", "high"): 10}, "no"),
        ({("high", "high"): 3, ("none", "none"): 3}, "unknown"),
        ({("none", "none"): 40}, "unknown"),
    ],
)
def test_whether_a_judge_can_be_believed(staged, pairs, answer):
    trust = audited(staged, [pair for pair, count in pairs.items() for _ in range(count)]).trust
    assert (trust.answer, trust.labels_needed > 0) == (answer, answer == "unknown")


def test_the_labels_that_it_asks_for_give_an_answer(staged):
    pairs = [("high", "high"), ("none", "none")] * 6 + [("high", "none"), ("none", "high")] * 2
    needed = audited(staged, pairs).trust.labels_needed
    assert 40 <= needed <= 70
    assert audited(staged, (pairs * 9)[: 2 * len(pairs) + needed]).trust.answer == "partly"


@pytest.mark.parametrize("levels", ["none high", "high high", "low very_high"])
def test_no_interval_from_two_labels_is_a_point(staged, levels):
    line = audited(staged, [("none", level) for level in levels.split()])
    intervals = [value for name, value in line if name.endswith("_ci")]
    assert len(intervals) == 7 and all(high - low > 0.1 for low, high in intervals)


def test_labels_that_were_chosen_do_not_lengthen_a_random_sample(staged):
    for task in range(30):
        put_label(staged.study, staged.add("a", task, repetition="none"), REPETITION, "none", "poster")
    for run_id in label_queue(staged.study, staged.judge, REPETITION, "ann")[:4]:
        put_label(staged.study, run_id, REPETITION, "none", "ann", draw=0)
    (rate,) = only_line(staged).corrected
    assert (rate.labels, rate.not_random, rate.rate, rate.labels_needed) == (4, 26, None, 6)
    assert rate.undefined == "a correction needs 10 random labels of each system"


def test_each_system_is_told_its_own_reason_for_having_no_corrected_rate(staged):
    for system in "abcd":
        for task in range(20):
            staged.add(system, task, repetition="none")
    queue = label_queue(staged.study, staged.judge, REPETITION, "ann")
    put_label(staged.study, "b/t1", REPETITION, "none", "ann")
    for run_id in [run_id for run_id in queue if run_id[0] == "c"][8:]:
        put_label(staged.study, run_id, REPETITION, "none", "ann", draw=0)
    for run_id in [run_id for run_id in queue if run_id[0] == "d"][:12]:
        put_label(staged.study, run_id, REPETITION, "moderate|high", "ann", draw=0)
    reasons = [rate.undefined for rate in only_line(staged).corrected]
    causes = ("no run has a label", "not known to be random", "have no label", "both flagged and unflagged")
    assert all(cause in reason and "--" not in reason for cause, reason in zip(causes, reasons, strict=True))


def test_labels_may_use_levels_that_the_studys_version_of_the_rubric_lacks(staged, tmp_path):
    today = RUBRICS["failure_mode"]
    kept = tuple(level for level in today.levels if level.name not in ("environment", "unfair_task"))
    staged.enrol("model", today.model_copy(update={"levels": kept}))
    rows = [(staged.add("a", task, False, failure_mode=kept[0].name), kept[0].name, "") for task in range(2)]
    (line,) = audit(staged.study, label_file(tmp_path, rows, "failure_mode")).lines
    assert line.levels == tuple(level.name for level in kept)
    (line,) = audit(staged.study, label_file(tmp_path, [rows[0], ("a/t1", "environment", "")], "failure_mode")).lines
    assert (line.levels, line.accuracy) == (today.level_names, 0.5)
