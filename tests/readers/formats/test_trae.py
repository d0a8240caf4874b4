import pytest

from tests.readers.logs import counts, read


@pytest.mark.parametrize(("provider", "sent"), [("openai", 100), ("anthropic", 160)])
def test_usage_is_counted_once_in_the_providers_meaning(provider, sent):
    response = {"content": "Go.", "usage": {"input_tokens": 100, "cache_read_input_tokens": 60, "output_tokens": 9}}
    step = {
        "llm_response": response,
        "tool_calls": [{"call_id": "c", "name": "bash", "arguments": {"command": "ls"}}],
        "tool_results": [{"call_id": "c", "success": True, "result": "a.py"}],
    }
    log = {"task": "Fix it.", "provider": provider, "llm_interactions": [{"response": response}], "agent_steps": [step]}
    run = read(log | {"success": True})
    assert (counts(run), run.steps[0].output) == ((1, sent, 60, 9), "a.py")
    assert (run.outcome.ended_by, run.outcome.resolved) == ("submitted", None)


@pytest.mark.parametrize(("max_steps", "ended_by", "error"), [(9, "error", "Error code: 400"), (1, "limit", None)])
def test_the_error_that_ended_a_run_is_kept(max_steps, ended_by, error):
    steps = [{"llm_response": {"content": "Go."}, "error": "Error code: 400"}]
    run = read({"task": "Fix it.", "agent_steps": steps, "max_steps": max_steps, "end_time": "2026-01-31T09:30:00"})
    assert (run.outcome.ended_by, run.error) == (ended_by, error)
