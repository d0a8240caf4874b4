"""A real model, embedded and behind llama-server. It is too small to be right, so only the plumbing is judged."""

import asyncio
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from urllib.request import urlopen

import pytest

from judge.judging.model.failures import RequestFailed
from judge.judging.model.providers.llama_cpp import LlamaCpp
from judge.judging.model.providers.openai_compatible import OpenAICompatible
from judge.judging.planned_question import PlannedQuestion
from judge.judging.prompts.questions import build_questions
from tests.judging.model.harness import RUBRIC, Harness, case

pytestmark = pytest.mark.real_model
BRIEF = RUBRIC.model_copy(update={"views": ("issue",)})
WINDOW = 2048


def required(variable):
    return os.environ.get(variable) or pytest.skip(f"{variable} is not set")


@pytest.fixture(scope="module")
def gguf():
    return os.path.realpath(required("JUDGE_TEST_GGUF"))


@pytest.fixture(scope="module")
def llama_server(gguf):
    with serving(gguf) as url:
        yield url


@contextmanager
def serving(gguf, window=WINDOW):
    """llama-server with its default slots, which share one context."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --ctx-size {window} --threads 1"
    # Half floats are several times slower in a build for any CPU.
    flags += " --cache-type-k f32 --cache-type-v f32"
    command = [required("JUDGE_TEST_LLAMA_SERVER"), "--model", gguf, *flags.split()]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until_loaded(process, f"http://127.0.0.1:{port}/health")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def wait_until_loaded(process, url):
    for _ in range(600):
        assert process.poll() is None, "llama-server ended"
        try:
            return urlopen(url, timeout=5).close()
        except OSError:
            time.sleep(0.2)
    pytest.fail("llama-server did not load the model")


async def overflow_of(transport):
    try:
        with pytest.raises(RequestFailed) as failure:
            await transport.send({"model": "m", "messages": [{"role": "user", "content": "a b " * WINDOW}]})
    finally:
        await transport.close()
    return failure.value.kind, failure.value.window


def test_the_embedded_model_answers_in_the_schema(gguf, tmp_path, monkeypatch):
    pytest.importorskip("xllamacpp")
    monkeypatch.setenv("LLAMA_ARG_THREADS", "1")
    judging = Harness(None, tmp_path)
    verdict = judging.rate(case(), BRIEF, model=gguf, context_window=WINDOW)
    assert (verdict.level or verdict.claimed_level) in RUBRIC.level_names
    assert judging.judge.spend.output_tokens > 0
    overflow = judging.within(lambda judge: overflow_of(LlamaCpp(judge.settings)), model=gguf, context_window=WINDOW)
    assert overflow == ("overflow", WINDOW)


def test_llama_server_tells_its_window_and_its_overflows(llama_server, tmp_path):
    judging = Harness(llama_server, tmp_path)
    assert judging.within(lambda judge: judge.answers.window) == WINDOW
    assert judging.within(lambda judge: overflow_of(OpenAICompatible(judge.settings))) == ("overflow", WINDOW)


def test_requests_that_crowd_llama_server_s_slots_are_sent_again_unchanged(gguf, tmp_path):
    [usual] = build_questions(case(), BRIEF)
    # Each takes over half of the context.
    questions = [usual.model_copy(update={"system": "Rate.", "user": f"{word} " * 540}) for word in ("red", "blue")]

    def rate_together(judge):
        return asyncio.gather(*(judge.rate(case(), BRIEF, (PlannedQuestion.of(question),)) for question in questions))

    with serving(gguf, window=1024) as url:
        judging = Harness(url, tmp_path)
        verdicts = judging.within(rate_together, max_output_tokens=8)
    # The short output limit keeps this quick: a reply that is cut off was read whole.
    assert all("cut off at the output limit" in verdict.error for verdict in verdicts)
    assert judging.notes == ["the server's slots share one context, so --concurrency is lowered to 1"]
    assert judging.judge.spend.requests == 4


@pytest.mark.corpus
def test_three_real_runs_are_judged_through_llama_server(corpus, llama_server, cli):
    runs = corpus / "study/verified"
    command = ["score", runs / "mini-swe-agent_gemini-3-pro", "--tasks", runs / "tasks.jsonl", "--limit", 3, "--json"]
    command += ["--rubric", "patch_excess", "--model", "small", "--base-url", llama_server]
    command += ["--max-output-tokens", 300, "--concurrency", 1]
    verdicts = [review["verdicts"]["patch_excess"] for review in cli(*command).records]
    rated = [verdict for verdict in verdicts if verdict["status"] == "rated"]
    assert len(verdicts) == 3
    assert rated
    assert all(verdict["served_model"] for verdict in rated)
    assert f"{len(rated)} answer" in cli("cache", "stats").err
