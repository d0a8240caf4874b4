import dataclasses
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from jinja2 import meta

from judge.study import Study, choose_judge
from judge.study.labels import list_labels
from judge.web.pages.label import LabelQuery, label_page
from judge.web.rendering import templates
from tests.web.harness import PATCH, chat_log, reviewed, running, submission

PLACE = {"rubric": "verification", "rater": "one", "seed": 3}


def answer(client, label, place=PLACE):
    form = client.get("/label", params=place).text.partition('id="answers"')[2]
    handle = re.search(r'name="handle" value="(\w+)"', form)[1]
    return client.post("/label", data=place | {"handle": handle, "label": label}, follow_redirects=True)


def test_nothing_tells_the_system_or_the_verdict_before_or_after_the_answer(tmp_path):
    turns = [("I am Zebra, on Claude Opus 4.", "cat /home/zebra/cart.py", "Signed off by ZEBRA")] * 4
    log = chat_log(*turns, ("Edit.", "sed -i s/1/2/ cart.py", ""), ("Run.", "pytest", "3 passed in 0.1s"))
    patch = PATCH.replace("return 2", "return 2  # zebra") + PATCH.replace("cart.py", "reproduce.py")
    with running(tmp_path / "study.db") as client:
        sent = submission(system="zebra", trajectory=log, patch=patch, resolved=False, gold=PATCH)
        for rubric in reviewed(client, sent)["verdicts"]:
            place = PLACE | {"rubric": rubric}
            before = client.get("/label", params=place).text
            assert "3 passed in 0.1s" in before and "reproduce.py" in before
            run = before.partition('id="to-label"')[2]
            assert not re.search(
                'scratch|last check|✓|explore|implement|repeated|<mark|<svg|class="(tag|level)\\b', run
            )
            after = answer(client, re.search(r'name="label" value="(\w+)"', before)[1], place).text
            assert "Nothing is left" in after
            assert not re.search("zebra|claude|opus", before + after + client.get("/labels").text, re.I)


def test_the_labelling_page_is_handed_no_facts_and_shares_no_part_with_the_run_page(study):
    def classes(value):
        yield type(value)
        if dataclasses.is_dataclass(value):
            value = [getattr(value, field.name) for field in dataclasses.fields(value)]
        for part in value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ():
            yield from classes(part)

    def parts(name):
        source = templates().parse(templates().loader.get_source(templates(), name)[0])
        named = set(filter(None, meta.find_referenced_templates(source)))
        return named.union(*map(parts, named))

    with Study(study) as opened:
        page = label_page(opened, choose_judge(opened), LabelQuery(rater="one", rubric="failure_mode"))
    assert page.context["run"].steps
    assert {kind.__name__ for kind in classes(page.context) if kind.__module__.startswith("judge.records")} == {
        "Rubric"
    }
    assert parts("label.html") == {"parts/blind.html", "parts/label_forms.html"}


def test_the_queue_feeds_the_audit_as_a_random_sample(study, cli):
    with running(study) as client:
        for number in range(12):
            answer(client, "weak" if number % 3 else "thorough")
    line = json.loads(cli("audit", "--json", "--study", study).out)
    assert (line["rubric"], line["n"] + line["undetermined"]) == ("verification", 12)
    assert [(rate["labels"], rate["not_random"]) for rate in line["corrected"]] == [(6, 0), (6, 0)]
    assert all(rate["rate"] is not None for rate in line["corrected"])


def test_raters_with_one_seed_get_the_same_runs_evenly_from_the_systems(client):
    def first_runs(rater, seed):
        for _ in range(4):
            answer(client, "none", PLACE | {"rater": rater, "seed": seed})
        return [label["run_id"] for label in client.get("/api/labels", params={"rater": rater}).json()]

    samples = [first_runs(f"seed-{seed}", seed) for seed in range(3)]
    assert first_runs("other", 0) == samples[0] != samples[1]
    for runs in samples:
        assert Counter(run_id.partition("/")[0] for run_id in runs) == {"careful": 2, "hasty": 2}


def test_a_stale_form_saves_nothing(client):
    refused = client.post("/label", data=PLACE | {"rater": "late", "handle": "0" * 16, "label": "none"})
    assert refused.status_code == 422 and "not saved" in refused.text


@pytest.mark.parametrize("way", ["posted", "listed", "csv", "jsonl", "xlsx"])
def test_labels_come_back_whole_through_the_api(study, scored_examples, tmp_path, way):
    with running(study) as client:
        for number in range(12):
            answer(client, "" if number == 5 else "weak" if number % 3 else "thorough", PLACE | {"seed": 0})
        changed = {"run_id": "hasty/logtally-7", "rubric": "verification", "rater": "ONE", "label": "none"}
        assert client.post("/api/labels", json=changed | {"note": "=1+1, twice"}).status_code == 201
        labels, audit = client.get("/api/labels"), client.get("/api/audit").json()
        file = labels if way in ("posted", "listed") else client.get("/api/labels/export", params={"format": way})
    assert any(rate["rate"] is not None for rate in audit["lines"][0]["corrected"])
    with running(shutil.copyfile(scored_examples, tmp_path / "other.db")) as client:
        if way == "posted":
            assert {client.post("/api/labels", json=label).status_code for label in labels.json()} == {201}
        else:
            assert client.post("/api/labels/import", content=file.content).json()["added"] == 12
        assert (client.get("/api/labels").json(), client.get("/api/audit").json()) == (labels.json(), audit)
        assert len(client.delete("/api/labels", params={"rater": "One"}).json()) == 12
        assert client.get("/api/labels").json() == []


def test_a_label_for_another_log_or_a_faulty_file_stores_nothing(study):
    with running(study) as client:
        label = {"run_id": "hasty/logtally-7", "rubric": "repetition", "rater": "one", "label": "low"}
        assert "different log" in client.post("/api/labels", json=label | {"log_hash": "other"}).text
        refused = client.post("/api/labels/import", content="run_id,repetition\nhasty/logtally-7,low\nx/y,lots\n")
        assert refused.json()["detail"].startswith("the label file: row 3: 'lots' is no level")
    with Study(Path(study)) as opened:
        assert list_labels(opened) == []
