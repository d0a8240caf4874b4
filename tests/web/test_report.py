import errno
import json
import re
from pathlib import Path

import pytest

from tests.web.harness import EXAMPLES, addresses


def test_a_small_study_is_one_closed_read_only_file(cli, study, tmp_path):
    assert json.loads(cli("report", "--json").out) == {"path": "report.html", "runs": 12}
    html = (tmp_path / "report.html").read_text()
    ids = re.findall(r' id="([^"]*)"', html)
    assert len(ids) == len(set(ids))
    assert {address for address in addresses(html) if not address.startswith("data:")} <= {f"#{name}" for name in ids}
    assert not any(text in html for text in ("<form", " src=", str(tmp_path), str(EXAMPLES), ">Label<"))


def test_a_large_study_is_a_folder_with_every_page_that_it_links_to(cli, study, tmp_path, monkeypatch):
    monkeypatch.setattr("judge.web.report.SMALL_STUDY", 5)
    assert cli("report").status == 0
    folder = tmp_path / "report"
    linked = {address.partition("#")[0] for page in folder.glob("*.html") for address in addresses(page.read_text())}
    assert all((folder / name).exists() for name in linked if not name.startswith("data:"))
    assert len(list(folder.glob("run-*.html"))) == 12


def test_what_where_leaves_out_is_nowhere_even_after_an_earlier_report(cli, study, tmp_path):
    cli("report", "--out", "out")
    (tmp_path / "out/notes.txt").write_text("mine")
    assert cli("report", "--out", "out", "--where", "system=hasty").status == 0
    assert not any("careful" in page.read_text() for page in (tmp_path / "out").glob("*.html"))
    assert (tmp_path / "out/notes.txt").exists()


def test_a_folder_of_other_files_is_left_alone(cli, study, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/index.html").write_text("mine")
    finished = cli("report", "--out", "site")
    assert finished.status == 2 and "other files" in finished.err
    assert (tmp_path / "site/index.html").read_text() == "mine"


def test_a_label_file_gives_the_audit(cli, study, tmp_path):
    (tmp_path / "labels.csv").write_text(
        "run_id,rubric,label\nhasty/logtally-7,repetition,high\nno/run,repetition,low\n"
    )
    assert cli("report", "--labels", tmp_path / "labels.csv").status == 0
    html = (tmp_path / "report.html").read_text()
    assert "rules against people" in html and ">1 run</a> of 1 task. Left out: 1 that the study does not have." in html


@pytest.mark.parametrize("out", ["out.html", "out"])
def test_a_report_that_fails_leaves_the_earlier_one_whole(cli, study, tmp_path, monkeypatch, out):
    def written():
        return {
            path: path.is_file() and path.read_bytes()
            for top in tmp_path.glob("out*")
            for path in (top, *top.rglob("*"))
        }

    def disk_fills_up(path, text, **options):
        write(path, text[:100], **options)
        if path.name.startswith(("run-", "out.html")):
            raise OSError(errno.ENOSPC, "No space left on device")

    assert cli("report", "--out", out).status == 0
    earlier, write = written(), Path.write_text
    monkeypatch.setattr(Path, "write_text", disk_fills_up)
    assert cli("report", "--out", out, "--where", "system=hasty").status == 2
    assert cli("report", "--out", "out-new").status == 2
    assert written() == earlier


def test_every_page_of_a_slice_names_its_filter(cli, study, tmp_path):
    cli("report", "--out", "out", "--where", "task_id=logtally-7")
    pages = {path.name: path.read_text() for path in (tmp_path / "out").glob("*.html")}
    assert {name.partition("-")[0].removesuffix(".html") for name in pages} >= {"index", "runs", "run", "pair", "audit"}
    assert all("only the runs where <b>task_id=logtally-7</b>" in html for html in pages.values())
