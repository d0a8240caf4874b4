import pytest
from openpyxl import Workbook

from judge.errors import JudgeError
from judge.insight.audit.label_files import read_labels
from judge.insight.audit.scales import Scale
from tests.insight.studies import RUBRICS

KNOWN = {name: Scale.of(rubric) for name, rubric in RUBRICS.items()}
EXPECTED = {("a/t1", "repetition", "very_high"), ("a/t2", "root_cause", "partial|identified")}


def read(tmp_path, content, known=KNOWN):
    path = tmp_path / "labels"
    content.save(path) if isinstance(content, Workbook) else path.write_text(content, encoding="utf-8")
    return read_labels(path, known)


def filled(found):
    return {(label.run_id, label.rubric, label.label) for label in found.labels if label.label}


@pytest.mark.parametrize("known", [KNOWN, {}], ids=["study", "no study"])
@pytest.mark.parametrize(
    "content",
    [
        "run_id,rubric,label\na/t1,repetition,very_high\na/t2,root_cause,partial|identified\n",
        "\ufeffLabels;;\r\nRun ID;Rubric;Label\r\n a/t1 ;Repetition;Very high\r\n;;\r\na/t1;verification;\r\n"
        "a/t2;Root cause;Identified | PARTIAL\r\na/t1;repetition;very-high\r\n",
        "run_id,Repetition,Root Cause,notes\na/t1,VERY HIGH,,long\na/t2,,partial|identified,\n",
        '{"run_id": "a/t1", "repetition": "very high"}\n{"run_id": "a/t2", "root_cause": ["partial", "identified"]}\n',
    ],
)
def test_files_as_people_save_them(tmp_path, content, known):
    assert filled(read(tmp_path, content, known)) == EXPECTED


def test_a_workbook_with_a_title_row(tmp_path):
    book = Workbook()
    for row in (["Batch 1"], [], ["Run ID", "Repetition", "Root cause"], ["a/t1", "Very high"]):
        book.active.append(row)
    book.active.append(["a/t2", None, "partial|identified"])
    assert filled(read(tmp_path, book)) == EXPECTED


def test_numbers_are_levels_in_order_however_they_are_written(tmp_path):
    found = read(tmp_path, "run_id;quality\nr1;10\nr2;2,0\nr3;2\nr4;-1\nr5;−1.0\nr6;1.00E+01\nr7;２.\nTotal;24\n", {})
    assert found.scales["quality"] == Scale(("-1", "2", "10"), ordered=True)


def test_a_column_that_is_no_rubric_is_reported(tmp_path):
    assert "verificaton" in read(tmp_path, "run_id,repetition,verificaton\na/t1,low,weak\n").notes[0]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (
            "a/t1,repetition,low\n\na/t2,repetition,hihg",
            "row 4: 'hihg' is no level of repetition; choose from none, low",
        ),
        ("a/t1,repetition,low\na/t1,repetition,high", "rows 2 and 3 give a/t1 different labels"),
        (",repetition,low", "row 2 has a label but no run_id"),
        ("a/t1,,low", "row 2 has a label but no rubric"),
        ("a/t1,repetition,", "holds no labels"),
        ("\n".join(f"a/t{n},remark,text {n}" for n in range(40)), "remark has 40 different labels"),
    ],
)
def test_a_fault_is_named_with_its_row(tmp_path, rows, cause):
    with pytest.raises(JudgeError, match=cause):
        read(tmp_path, f"run_id,rubric,label\n{rows}\n")


@pytest.mark.parametrize("known", [KNOWN, {}], ids=["study", "no study"])
def test_a_programs_word_for_an_empty_cell_is_no_level(tmp_path, known):
    found = read(tmp_path, "run_id,rubric,label\na/1,depth,1\na/2,depth,NA\na/3,depth,2\na/1,repetition,#N/A\n", known)
    assert filled(found) == {("a/1", "depth", "1"), ("a/3", "depth", "2")}
    assert found.scales["depth"].ordered and "1 (1), 2 (1)" in found.notes[0]


@pytest.mark.parametrize("second", ["zoe\u0308,", "Zoë.,#abc", "zoë,#abcdef"])
def test_one_raters_two_labels_for_one_log_conflict_however_they_are_typed(tmp_path, second):
    first = "run_id,rubric,label,rater,log_hash\na/1,repetition,low,zoë,#abcdef\n"
    with pytest.raises(JudgeError, match="rows 2 and 3"):
        read(tmp_path, f"{first}a/1,repetition,high,{second}\n")
    assert len(read(tmp_path, f"{first}a/1,repetition,high,zoë,#123\n").labels) == 2
