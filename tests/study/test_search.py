import io
import shutil
import sys
from pathlib import Path

import pytest
import re2
from hypothesis import given, settings
from hypothesis import strategies as st

from judge.cli.main import main
from judge.errors import JudgeError
from judge.judging.rubrics import load_rubrics
from judge.measure import measure
from judge.records import Evidence, JudgeIdentity, Rated, Step
from judge.study import Selection, Study, choose_judge, enrol_judge, pack, put_run, put_verdicts, rename_system
from judge.study import search as search_module
from judge.study.prefilter import Prefilter
from judge.study.required_text import required_text
from judge.study.search import Query, Search
from judge.study.search_index import index_of
from tests.builders import make_run, message, shell

FAILURE = "Collecting wheelhouse\r\nERROR: no wheel for löwe==2.1\r\nTry again\r\n"
SYNTAX = (
    r'abc abc abc ABC b k s n 7 é " \\ ( ) (?: (?i) (?i: (?P<x> (a|b) (abc|) (b+|k) | ? * + +? {0} {2} {9} {1,2} {,1} '
    r"{01} { . ^ $ [a|] []b] [0-9] [^b] [[:alpha:]] \| \d \w \s \b \x61 \Qa|\E \pL"
)
TEXTS = ["abc", "ab", "ABC", "a", "b", "bb", "c", "n", "7", "42", "É", "\u212a", "\u017f", "{,1}", *' |"\\\t']
PATCH = "--- a/shop.py\n+++ b/shop.py\n@@ -1 +1 @@\n-import wheelhouse\n+import math\n"


@pytest.fixture
def study(tmp_path):
    runs = [
        make_run(
            shell("pip install wheelhouse", FAILURE, 1, text="I need wheelhouse."),
            Step(number=0, user="Skip wheelhouse.", thinking="No wheelhouse, then."),
            issue="wheelhouse is missing",
            patch=PATCH,
            resolved=False,
        ),
        make_run(shell("ls", "shop.py\n\x1b[2Jbasket(1).py"), task_id="shop-2", resolved=True),
        make_run(shell("cat log", f"{'é' * 900} ERROR {'y' * 900}\nERROR ERROR\nend"), system="beta"),
    ]
    with Study(tmp_path / "study.db", create=True) as opened:
        (rubric,) = load_rubrics(["verification"])
        enrol_judge(opened, JudgeIdentity(name="m"), [rubric])
        for run in runs:
            put_run(opened, pack(measure(run)))
        quote = Evidence(step=1, quote="pip install wheelhouse")
        verdict = Rated(judge="m", rubric_version=rubric.version, level="none", reason="It Gave up.", evidence=[quote])
        put_verdicts(opened, "alpha/shop-1", pack(measure(runs[0])).inputs_hash, "m", {rubric.name: verdict})
        yield opened


def find(study, pattern, where=(), **options):
    return list(Search(study, choose_judge(study), Query(pattern, **options), Selection(where)))


def test_each_match_names_its_step_and_part(study):
    assert [(match.step, match.part) for match in find(study, "wheelhouse")] == [
        *((1, "words"), (1, "command"), (1, "output"), (2, "user"), (2, "thinking"), (0, "patch"), (1, "verdict")),
    ]
    assert [match.text for match in find(study, "wheelhouse", parts=["prompt", "commands"])] == [
        "wheelhouse is missing",
        "pip install wheelhouse",
    ]
    (reason,) = find(study, "Gave up")
    assert (reason.run_id, reason.step, reason.rubric) == ("alpha/shop-1", None, "verification")


@pytest.mark.parametrize(
    ("pattern", "options", "found"),
    [
        (r"l.we==\d\.\d$", {}, ["löwe==2.1"]),
        ("LÖWE", {"ignore_case": True}, ["löwe"]),
        ("LÖWE", {}, []),
        ("asket(1)", {"literal": True}, ["asket(1)"]),
        ("^Try|nothing", {}, ["Try"]),
        (r"wheelhouse\s+ERROR", {}, []),
        ("(?i)try agains?", {}, ["Try again"]),
    ],
)
def test_patterns_match_within_lines(study, pattern, options, found):
    assert [match.text[match.start : match.end] for match in find(study, pattern, **options)] == found


def test_a_line_matches_once_and_a_long_one_is_cut_around_the_match(study):
    long, twice = find(study, "ERROR", where=["system=beta"], context=1)
    assert (long.text[0], long.text[-1], len(long.text), long.text[long.start : long.end]) == ("…", "…", 502, "ERROR")
    assert (twice.line, twice.before, twice.after) == (2, ("é" * 500 + "…",), ("end",))


def test_only_runs_that_hold_the_phrase_are_read_and_all_are_counted(study, monkeypatch):
    read, get_run = [], search_module.get_run
    monkeypatch.setattr(search_module, "get_run", lambda study, run_id: read.append(run_id) or get_run(study, run_id))
    search = Search(study, choose_judge(study), Query("ollecting wheel"))
    assert len(list(search)) == 1 and read == ["alpha/shop-1"]
    assert [tuple(dict(row).values()) for row in search.by_system] == [("alpha", 2, 1, 1), ("beta", 1, 0, 0)]


def test_the_index_follows_a_renamed_or_changed_run(study):
    rename_system(study, "beta", "gamma")
    put_run(study, pack(measure(make_run(message("A fresh start."), task_id="shop-2"))))
    assert [match.run_id for match in find(study, "fresh|ERROR ERROR")] == ["alpha/shop-2", "gamma/shop-1"]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(SYNTAX.split()), min_size=1, max_size=6),
    st.lists(st.lists(st.sampled_from(TEXTS), max_size=8).map("".join), min_size=4, max_size=4),
)
def test_the_prefilter_never_rules_out_a_run_that_matches(pieces, lines):
    pattern, options = "".join(pieces), re2.Options()
    options.log_errors = options.case_sensitive = False
    try:
        compiled = re2.compile(pattern, options)
    except re2.error:
        return
    prefilter = Prefilter(pattern, literal=False)
    for line in filter(compiled.search, lines):
        run = make_run(message(line))
        assert prefilter.passes_index(index_of(run, 10_000))
        assert prefilter.passes_json(run.steps[0].model_dump_json(include={"text"}).encode())


@pytest.mark.parametrize(
    ("pattern", "alternatives"),
    [
        ("(Key|Index)Error: .* item", [["KeyError: ", " item"], ["IndexError: ", " item"]]),
        (r"^in \d+\.[0-9]{2}s\b", [["in ", "0.00s"]]),
        ("colou?r|(?i:grey)", [["colo", "r"], ["grey"]]),
        ("abc+(?i)?", [["ab"]]),
        (r"abc\pL", [[]]),
    ],
)
def test_the_text_that_a_pattern_requires(pattern, alternatives):
    assert required_text(pattern, literal=False) == alternatives


def test_letters_that_match_ascii_when_case_is_ignored_are_found(study):
    put_run(study, pack(measure(make_run(message("300 \u212aelvin, \u017fuppo\u017fedly"), system="old"))))
    assert len(find(study, "kelvin, supposedly", ignore_case=True)) == 1


def test_a_match_across_the_stretches_that_are_indexed_at_once_is_found():
    prefilter = Prefilter("a needle here", literal=True)
    assert not prefilter.passes_index(index_of(make_run(message("here a needle")), 10_000))
    for margin in range(16_300, 16_400, 3):
        assert prefilter.passes_index(index_of(make_run(message("x" * margin + "a needle here")), 10_000))


def test_a_pattern_that_would_backtrack_for_ever_is_answered(study):
    assert find(study, "(y+y+)+z") == []


@pytest.mark.parametrize("pattern", ["", "a\nb", "basket(", "(?<=a)b", "x" * 1001, r"\pL{900}", "\udcff"])
def test_a_pattern_that_cannot_be_run_is_refused(study, pattern):
    with pytest.raises(JudgeError, match="pattern"):
        find(study, pattern)


def test_a_search_that_runs_out_of_time_says_where_to_go_on(study):
    late = Search(study, choose_judge(study), Query("ERROR"), seconds=0, start="alpha/shop-2")
    assert (list(late), late.stopped_at, late.by_system) == ([], "alpha/shop-2", [])
    rest = Search(study, choose_judge(study), Query("ERROR"), start=late.stopped_at)
    assert ({match.run_id for match in rest}, rest.stopped_at) == ({"beta/shop-1"}, None)


def test_the_command_prints_matches_with_context_and_counts(study, cli):
    found = cli("grep", "-C", 1, "^(ERROR:|Try)")
    assert found.out.splitlines() == [
        "alpha/shop-1- step 1 output- Collecting wheelhouse",
        "alpha/shop-1: step 1 output: ERROR: no wheel for löwe==2.1",
        "alpha/shop-1: step 1 output: Try again",
    ]
    assert found.status == 0 and "2 matching lines in 1 of 3 runs." in found.err
    assert cli("grep", "-c", "ERROR").out.splitlines()[2].split() == ["alpha", "1", "of", "2", "50%", "1"]
    assert cli("grep", "basket").out == "alpha/shop-2: step 1 output: \ufffd[2Jbasket(1).py\n"
    (record,) = cli("grep", "--json", "ERROR", "--where", "resolved=false").records
    assert (record["run_id"], record["step"], record["part"]) == ("alpha/shop-1", 1, "output")
    assert (cli("grep", "absent").status, cli("grep", "a", "--in", "nowhere").status) == (1, 2)


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_a_runs_matches_are_flushed_before_the_next_run_is_read(study, monkeypatch, flags):
    pipe, sent, get_run = io.BytesIO(), [], search_module.get_run
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe))
    monkeypatch.setattr(search_module, "get_run", lambda *given: sent.append(pipe.getvalue()) or get_run(*given))
    assert main(["grep", "ERROR", "--study", str(study.path), *flags]) == 0
    assert [b"no wheel" in each for each in sent] == [False, True]


def test_a_damaged_run_is_named_and_the_others_are_searched(study, cli):
    study.db.execute("UPDATE run_details SET case_data = x'00' WHERE run_id = 'alpha/shop-1'")
    found = cli("grep", "ERROR ?")
    assert (found.status, found.out.count("beta/shop-1")) == (2, 2) and "not searched: alpha/shop-1" in found.err


def test_a_study_of_the_last_release_has_no_index_and_is_searched_whole(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "released/0.1.0/study.db", tmp_path)
    with Study(tmp_path / "study.db") as old:
        assert find(old, "pytest", parts=["command"]) == find(old, "(pytest)", parts=["command"]) != []


def test_a_long_output_is_searched_to_its_end_and_its_lines_are_counted(study):
    output = "\n".join(f"row {number}" for number in range(1, 9001))
    put_run(study, pack(measure(make_run(shell("seq", output), system="long"))))
    assert [(match.line, match.text) for match in find(study, "^row [19]000$")] == [
        (1000, "row 1000"),
        (9000, "row 9000"),
    ]
    assert [match.line for match in find(study, r"^row \d+$")] == list(range(1, 9001))
