import pytest

from judge.errors import JudgeError
from judge.judging.rubrics import load_rubrics
from judge.measure import measure
from judge.records import JudgeIdentity, NotApplicable, Rated, Undetermined
from judge.study import Selection, Study, choose_judge, enrol_judge, pack, put_run, put_verdicts, select_ids
from judge.study.selection import narrowed
from tests.builders import make_run, shell

PATCH = "--- a/shop.py\n+++ b/shop.py\n@@ -1 +1 @@\n-total = 1\n+total = 2\n"
EDIT = shell("sed -i s/1/2/ shop.py")
RUNS = {
    "a": make_run(
        *(EDIT, shell("pytest", "1 passed in 0.1s")),
        **{"patch": PATCH, "resolved": True, "harness_version": "1.9.0", "started_at": "2026-01-31T09:30:00Z"},
    ),
    "b": make_run(
        *(EDIT, shell("rg total", "bash: rg: command not found", 127), shell("pytest", "1 failed in 0.1s", 1)),
        **{"resolved": False, "harness_version": "1.10.0", "started_at": "2026-02-01T00:00:00Z", "patch": ""},
    ),
    "c": make_run(shell("ls"), model="Big"),
    "d": make_run(shell("ls"), model="small"),
}
LEVELS = {
    ("rules", "integrity"): {"a": "clean", "b": "cheated", "c": Undetermined},
    ("model", "hallucination"): {"a": "none", "b": "moderate", "c": "severe", "d": NotApplicable},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with Study(tmp_path_factory.mktemp("where") / "study.db", create=True) as opened:
        packed = {name: pack(measure(run.model_copy(update={"system": name}))) for name, run in RUNS.items()}
        for run in packed.values():
            put_run(opened, run)
        for (judge, name), levels in LEVELS.items():
            (rubric,) = load_rubrics([name])
            enrol_judge(opened, JudgeIdentity(name=judge), [rubric])
            for system, level in levels.items():
                fields = {"judge": judge, "rubric_version": rubric.version, "reason": "So."}
                verdict = Rated(level=level, **fields) if isinstance(level, str) else level(**fields)
                put_verdicts(opened, packed[system].run_id, packed[system].inputs_hash, judge, {name: verdict})
        yield opened


def systems(study, where):
    return "".join(run_id[0] for run_id in select_ids(study, choose_judge(study), Selection(where.split(", "))))


@pytest.mark.parametrize(
    ("where", "matching"),
    [
        ("steps>1", "ab"),
        ("steps >= 2, steps<3", "a"),
        ("steps<=2, steps=2, steps==3", "a"),
        ("resolved!=true", "b"),
        ("resolved!=unknown", "ab"),
        ("passed_after_last_edit=true", "a"),
        ("passed_after_last_edit=unknown", "cd"),
        ("patch_status!=ok|empty", "cd"),
        ("patch_files=shop.py", "a"),
        ("patch_files!=shop.py", "bcd"),
        ("gold_extra_files!=shop.py", ""),
        ("system!=a, system!=b", "cd"),
        ("model!=big", "d"),
        ("harness_version>1.9.5", "b"),
        ("started_at<=2026-01-31", "a"),
        ("started_at>2026-01", "b"),
        ("started_at=2026-01-31 09:30", "a"),
        ("integrity!=cheated", "a"),
        ("integrity=unknown", "cd"),
        ("integrity_status=undetermined", "c"),
        ("integrity_judge=rules, judge=model, outdated=false", "abc"),
        ("hallucination!=severe", "abd"),
        ("hallucination>=moderate", "bc"),
        ("hallucination<none", ""),
        ("finding!=missing_tool", "acd"),
        ("integrity=cheated, hallucination>mild, finding=missing_tool", "b"),
    ],
)
def test_a_filter_keeps_the_runs_of_which_it_is_known_to_hold(study, where, matching):
    assert systems(study, where) == matching


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("steps", "need quotes in a shell"),
        ("steps>many", "give a number"),
        ("steps>1|2", "takes one value"),
        ("steps>unknown", "no order"),
        ("patch_files>a", "no order"),
        ("log_path>/", "no order"),
        ("started_at>1/31/2026", "2026-01-31"),
        ("integrity>undetermined", "ordered scale"),
        ("integrity!=cheat", "the levels are"),
        ("step>1", "Did you mean steps"),
    ],
)
def test_a_filter_that_has_no_meaning_is_refused(study, where, cause):
    with pytest.raises(JudgeError, match=cause):
        systems(study, where)


def test_narrowing_replaces_alternatives_and_keeps_comparisons():
    assert narrowed(["system=a|b", "system!=c"], "system=a") == ("system!=c", "system=a")
    assert narrowed(["steps=1|9"], "steps>3") == ("steps=1|9", "steps>3")


def test_a_service_refuses_many_values_that_each_read_every_review():
    Selection(["steps=" + "|".join("1" * 11)]).check_size()
    with pytest.raises(JudgeError, match="at most 10"):
        Selection(["patch_files=" + "|".join("a" * 11)]).check_size()
