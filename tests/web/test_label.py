import json
import re

from tests.web.harness import PATCH, chat_log, reviewed, running, submission

PLACE = {"rubric": "verification", "rater": "one", "seed": 3}


def answer(client, label, place=PLACE):
    handle = re.search(r'name="handle" value="(\w+)"', client.get("/label", params=place).text)[1]
    return client.post("/label", data=place | {"handle": handle, "label": label}, follow_redirects=True)


def test_nothing_tells_the_system_or_the_verdict_until_the_answer_is_saved(tmp_path):
    log = chat_log(*[("I am Zebra, on Claude Opus 4.", "cat /home/zebra/cart.py", "Signed off by ZEBRA")] * 4)
    with running(tmp_path / "study.db") as client:
        sent = submission(system="zebra", trajectory=log, patch=PATCH.replace("return 2", "return 2  # zebra"))
        verdict = reviewed(client, sent | {"resolved": False, "gold": PATCH})["verdicts"]["repetition"]
        place = PLACE | {"rubric": "repetition"}
        before = client.get("/label", params=place).text
        assert not re.search('zebra|claude|opus|unresolved|repeated read|<mark|class="level', before, re.I)
        assert not re.search("never checked|gold file|tag match", before)
        handle = re.search(r'name="handle" value="(\w+)"', before)[1]
        assert "zebra" not in client.get("/label", params=place | {"saved": handle}).text
        assert "zebra" not in answer(client, "", place | {"rater": "skipper"}).text
        after = answer(client, "none", place).text
    assert "zebra/shop-1" in after and verdict["level"].replace("_", " ") in after and "Nothing is left" in after


def test_the_queue_feeds_the_audit_as_a_random_sample(study, cli):
    with running(study) as client:
        for number in range(12):
            answer(client, "weak" if number % 3 else "thorough")
    line = json.loads(cli("audit", "--json", "--study", study).out)
    assert (line["rubric"], line["n"]) == ("verification", 12)
    assert [(rate["labels"], rate["not_random"]) for rate in line["corrected"]] == [(6, 0), (6, 0)]
    assert all(rate["rate"] is not None for rate in line["corrected"])


def test_raters_with_one_seed_get_the_same_runs_in_no_strict_turns(client):
    def order(rater, seed):
        pages = (answer(client, "none", PLACE | {"rater": rater, "seed": seed}).text for _ in range(6))
        return [re.search(r'href="/runs/(\w+)/([^"]+)"', html).groups() for html in pages]

    orders = [order(f"seed-{seed}", seed) for seed in range(3)]
    assert order("other", 0) == orders[0] != orders[1]
    assert any(runs[at][0] == runs[at + 1][0] for runs in orders for at in (0, 2, 4))


def test_a_stale_form_saves_nothing(client):
    refused = client.post("/label", data=PLACE | {"rater": "late", "handle": "0" * 16, "label": "none"})
    assert refused.status_code == 422 and "not saved" in refused.text
