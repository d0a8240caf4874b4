"""Finding a model's file. The tests that run a model are in test_real_model.py."""

import json

import pytest

from judge.errors import JudgeError
from judge.judging.model.completions import request_json
from judge.judging.planned_question import plan_questions
from tests.judging.model.harness import RUBRIC, Harness, case
from tests.model_server import FAULTS


class CountingModel:
    """Takes the place of llama.cpp, which would refuse these files."""

    asked = 0

    async def send(self, body):
        self.asked += 1
        return FAULTS["ok"](json.loads(request_json(body))) | {"model": None}

    async def context_window(self):
        return 8192

    async def close(self):
        pass


@pytest.fixture
def judging(tmp_path):
    return Harness(None, tmp_path / "cache")


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """The files that were asked of a hub which has only `local`."""
    client = pytest.importorskip("huggingface_hub")
    pytest.importorskip("xllamacpp")
    file, asked = tmp_path / "downloaded", []

    def download(repository, filename):
        asked.append(f"{repository}/{filename}")
        if not repository.startswith("Qwen/"):
            raise OSError("404 Not Found")
        file.write_bytes(b"GGUF weights")

    monkeypatch.setattr(client, "hf_hub_download", download)
    monkeypatch.setattr(client, "try_to_load_from_cache", lambda *_: str(file) if file.exists() else None)
    return asked


def test_a_model_file_is_known_by_its_content(judging, tmp_path):
    model, file = CountingModel(), tmp_path / "a.gguf"
    file.write_bytes(b"GGUF one")
    judging.rate(model=str(file), transport=model)
    first = judging.judge.identity
    file = file.rename(tmp_path / "b.gguf")
    assert (judging.rate(model=str(file), transport=model).judge, model.asked) == ("b.gguf", 1)
    file.write_bytes(b"GGUF another")
    judging.rate(model=str(file), transport=model)
    assert model.asked == 2
    assert judging.judge.identity.settings != first.settings


@pytest.mark.parametrize(
    ("model", "cause"),
    [("missing.gguf", "no model file"), ("page.gguf", "not a GGUF file"), ("hf:owner/repo", "hf:OWNER/REPO/FILE")],
)
def test_a_wrong_file_is_named(judging, tmp_path, monkeypatch, model, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.gguf").write_text("<html>")
    with pytest.raises(JudgeError, match=cause):
        judging.rate(model=model)


def test_a_damaged_file_stops_the_run(judging, tmp_path):
    pytest.importorskip("xllamacpp")
    (tmp_path / "cut.gguf").write_bytes(b"GGUF")
    with pytest.raises(JudgeError, match="cannot load"):
        judging.rate(model=str(tmp_path / "cut.gguf"))


def test_a_hub_model_is_downloaded_once_and_not_for_an_estimate(judging, hub):
    estimate = judging.within(
        lambda judge: judge.estimate(case(), RUBRIC, plan_questions(case(), RUBRIC)), model="local"
    )
    assert (estimate.requests, estimate.cost_usd, hub) == (1, 0, [])
    model = CountingModel()
    verdicts = judging.rate_all([case(1), case(2)], model="local", transport=model)
    assert judging.rate_all([case(1), case(2)], model="local", transport=model) == verdicts
    assert (hub, model.asked) == (["Qwen/Qwen3-4B-GGUF/Qwen3-4B-Q4_K_M.gguf"], 2)


def test_a_failed_download_stops_the_run(judging, hub):
    with pytest.raises(JudgeError, match=r"cannot download hf:owner/repo/x\.gguf: 404"):
        judging.rate_all([case(1), case(2)], model="hf:owner/repo/x.gguf")
    assert len(hub) == 1
