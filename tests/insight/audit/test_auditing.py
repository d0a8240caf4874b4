import json
from pathlib import Path

import pytest

from judge.insight.audit import audit
from judge.study import remove_system
from judge.study.labels import put_label
from tests.insight.studies import RUBRICS


def label_file(folder, rows, rubric="repetition"):
    """Each row is a run id, a label and a rater."""
    path = folder / "labels.csv"
    path.write_text("run_id,label,rater,rubric\n" + "".join(f"{','.join(row)},{rubric}\n" for row in rows))
    return path


def audited(staged, pairs, rubric="repetition", **options):
    """The audit of these pairs of a person's label and the judge's level."""
    rows = [
        (staged.add("ab"[task % 2], task, task < 3, **{rubric: level}), label, "first")
        for task, (label, level) in enumerate(pairs)
    ]
    (line,) = audit(staged.study, label_file(staged.study.path.parent, rows, rubric), **options).lines
    return line


def test_a_line_has_the_matrix_its_runs_and_the_evidence(staged, cli):
    line = audited(staged, [("none", "none")] * 4 + [("high", "high")] * 2 + [("none", "low"), ("none", "high")])
    assert (line.n, line.accuracy, line.baseline, line.kappa) == (8, 0.75, 0.75, pytest.approx(9 / 17))
    assert (line.confusion[0], line.confusion_runs[0][3]) == ((4, 1, 0, 1, 0), ("b/t7",))
    assert [(score.precision, score.recall) for score in line.by_level[:3]] == [(1, 4 / 6), (0, None), (None, None)]
    assert [(found.run_id, found.evidence[0].step) for found in line.disagreements] == [("b/t7", 3), ("a/t6", 3)]
    assert {name: part.n for name, part in line.by_outcome.items()} == {"resolved": 3, "unresolved": 5}
    assert [part.accuracy for part in line.by_system.values()] == [0.75, 0.75]
    keys = {"rubric", "judge", "n", "unscored", "accuracy", "kappa", "kappa_ci", "confusion"}
    assert keys <= json.loads(cli("audit", "labels.csv", "--json").out).keys()
    assert "the telling line" in cli("audit", "labels.csv").out


def test_coarse_labels_group_the_judges_levels(staged):
    coarse = [("partial|identified", "partial"), ("partial|identified", "identified")]
    line = audited(staged, [*coarse, ("identified", "partial"), ("missed",) * 2], "root_cause")
    assert (line.levels, line.kappa) == (("missed", "partial|identified"), 1)


def test_a_harsh_judge_is_told_which_cut_fits(staged):
    line = audited(staged, [("moderate", "high")] * 8 + [("high", "very_high")] * 4 + [("none", "none")] * 4)
    assert line.lean.direction == "harsh"
    assert [(cut.flagged, cut.kappa) for cut in line.cuts if cut.best] == [(("very_high",), 1)]


def test_a_higher_level_is_lenient_where_high_is_good(staged):
    assert audited(staged, [("weak", "thorough")] * 8, "verification").lean.direction == "lenient"


def test_what_cannot_be_paired_is_counted(staged, tmp_path, cli):
    levels = [{"repetition": level} for level in ("low", "unscored", "not_applicable")] + [{}]
    run_ids = [staged.add("a", task, **level) for task, level in enumerate(levels)]
    found = audit(staged.study, label_file(tmp_path, [(run_id, "low", "") for run_id in [*run_ids, "a/gone"]]))
    (line,) = found.lines
    assert (line.n, line.unscored, line.not_applicable, line.not_asked, line.unmatched) == (1, 1, 1, 1, 1)
    assert line.accuracy_bounds == (0.5, 1) and "a/gone" in found.notes[0]
    assert line.kappa is None and "same level" in line.undefined["kappa"]
    assert "same level" in cli("audit", "labels.csv").out


def test_where_narrows_the_labels_without_calling_them_unmatched(staged):
    line = audited(staged, [("low", "low")] * 6, where=["system=a"])
    assert (line.n, line.unmatched, line.not_asked) == (3, 0, 0)


def test_raters_give_a_ceiling_and_count_once(staged, tmp_path, cli):
    given = [("low", "low", "high"), ("high", "high", "high"), ("low", "none", "")]
    run_ids = [staged.add("a", task, repetition=labels[0]) for task, labels in enumerate(given)]
    rows = [(run, label, f"r{n}") for run, labels in zip(run_ids, given, strict=True) for n, label in enumerate(labels)]
    (line,) = audit(staged.study, label_file(tmp_path, rows)).lines
    assert (line.n, line.ties, line.ceiling.n, line.ceiling.accuracy) == (3, 1, 3, pytest.approx(4 / 9))
    assert "ceiling" in cli("audit", "labels.csv").out


def test_stored_labels_count_only_for_the_log_that_they_were_given_for(staged):
    for system, task in [("a", 1), ("a", 2), ("b", 3)]:
        put_label(staged.study, staged.add(system, task, repetition="low"), RUBRICS["repetition"], "low", "first")
    staged.add("a", 2, log="changed", repetition="high")
    remove_system(staged.study, "b")
    (line,) = audit(staged.study).lines
    assert (line.n, line.accuracy, line.stale, line.unmatched) == (1, 1, 1, 1)


def test_with_no_labels_two_judges_are_compared(staged, cli):
    run_ids = [staged.add("a", task, repetition=level) for task, level in enumerate(["low", "high", "unscored"])]
    assert "nothing to audit" in cli("audit").err
    staged.enrol("other", RUBRICS["repetition"])
    for run_id in run_ids:
        staged.rate(run_id, repetition="low")
    (line,) = audit(staged.study).lines
    assert (line.judge, line.reference, line.n, line.reference_unscored, line.kappa) == ("other", "model", 2, 1, 0)
    assert audit(staged.study, judge="model", against="other").lines[0].unscored == 1
    assert "other against model" in cli("audit").out


def test_with_no_labels_two_versions_of_a_rubric_are_compared(staged):
    old = RUBRICS["repetition"]
    run_id = staged.add("a", 1, repetition="low")
    staged.enrol("model", old.model_copy(update={"levels": old.levels[:1] + old.levels[2:]}))
    staged.rate(run_id, repetition="none")
    (line,) = audit(staged.study).lines
    assert (line.reference, line.confusion[1][0]) == (f"model@{old.version}", 1)
    assert audit(staged.study, against=line.reference).lines == (line,)


def test_other_tools_judges_need_no_study(tmp_path, cli):
    answers = {"first": "1 -1 0 1", "llm:good": "1 -1 0", "LLM: flat": "1 1 1 1"}
    rows = [(f"r{n}", label, rater) for rater, labels in answers.items() for n, label in enumerate(labels.split())]
    label_file(tmp_path, rows, "hallucination")
    lines = [json.loads(line) for line in cli("audit", "labels.csv", "--json").out.splitlines()]
    assert [(x["judge"], x["n"], x["unscored"], x["kappa"]) for x in lines] == [("flat", 4, 0, 0), ("good", 3, 1, 1)]
    assert lines[0]["levels"] == ["-1", "0", "1"] and not Path("study.db").exists()
    assert "flat" not in cli("audit", "labels.csv", "--judge", "good").out
    assert "there are: flat, good" in cli("audit", "labels.csv", "--judge", "third").err


def test_people_alone_are_compared_with_each_other(tmp_path, cli):
    rows = [("r1", "Yes", "x"), ("r1", "yes", "y"), ("r2", "no", "x"), ("r2", "NO", "y"), ("r3", "no", "x")]
    (line,) = audit(None, label_file(tmp_path, rows, "looping")).lines
    assert (line.judge, line.n, line.kappa, line.undefined["ac2"]) == ("people", 2, 1, "the levels have no order")
    assert "people against each other" in cli("audit", "labels.csv").out


def test_a_misspelt_rubric_is_reported(staged, tmp_path):
    found = audit(staged.study, label_file(tmp_path, [(staged.add("a", 1), "low", "")], "repitition"))
    assert not found.lines and "repitition" in found.notes[0]


def test_coarse_labels_that_overlap_are_no_perfect_score(staged, cli):
    for task, label in enumerate(["missed|partial", "partial|identified"]):
        put_label(staged.study, staged.add("a", task, root_cause="missed"), RUBRICS["root_cause"], label, "first")
    (line,) = audit(staged.study).lines
    assert (line.n, line.too_coarse, line.accuracy, line.lean) == (0, 2, None, None)
    assert "2 with too coarse a label" in cli("audit").out
    assert "nothing to audit on typo" in cli("audit", "--rubric", "root_cause", "--rubric", "typo").err
