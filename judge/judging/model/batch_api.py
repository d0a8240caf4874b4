"""Handing batches to the provider, and fetching their answers."""

import re
import tempfile
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from judge.errors import JudgeError
from judge.judging.model.batch_files import ROUTE, Exported, Imported, export_requests, import_answers
from judge.judging.model.cache import Submitted, WaveSize
from judge.judging.model.failures import RequestFailed
from judge.judging.model.judge import ModelJudge
from judge.judging.model.providers.http import NoReply, httpx_client, no_reply, reply_of
from judge.judging.model.providers.openai_compatible import OpenAICompatible, headers_from_openai_variables
from judge.judging.model.survey import CaseAndRubric
from judge.records import digest

if TYPE_CHECKING:
    from openai import AsyncOpenAI
    from openai.types import Batch

# An expired or cancelled batch still returns, and bills, the part that it finished.
_ENDED = ("completed", "expired", "cancelled", "failed")
_QUEUE_FULL = "token_limit_exceeded"
_QUEUE_LIMIT = re.compile(r"Limit: (\d[\d,]{0,20})")


async def submit(judge: ModelJudge, asks: Iterable[CaseAndRubric]) -> Exported:
    """Send the requests that are neither answered nor submitted.

    The cache remembers each batch until it is collected. Once the provider has refused one because its queue was full,
    each call sends only what the queue has room for.
    """
    settings = judge.settings
    queued = await _queued_tokens(judge)
    wave = judge.cache.get(WaveSize, _wave_key(judge))
    with tempfile.TemporaryDirectory() as folder:
        report = export_requests(judge, asks, Path(folder, "requests.jsonl"), wave.tokens - queued if wave else None)
        for file, keys in report.files.items():
            if not keys:
                continue
            async with _client(judge) as client:
                upload = await client.files.create(file=file, purpose="batch")
                batch = await client.batches.create(input_file_id=upload.id, endpoint=ROUTE, completion_window="24h")
            judge.notify(f"submitted {batch.id}, with {len(keys):,} requests")
            tokens = sum(report.tokens[key] for key in keys)
            judge.cache.put(
                Submitted(
                    key=batch.id, base_url=settings.address, model=settings.model, requests=tuple(keys), tokens=tokens
                )
            )
    return report


async def collect(judge: ModelJudge, asks: Iterable[CaseAndRubric]) -> Imported:
    """Import the answers of every batch that has ended. Never waits for one."""
    with tempfile.TemporaryDirectory() as folder:
        ended = [batch for batch in judge.answers.submitted() if await _fetch(judge, batch, Path(folder))]
        report = import_answers(judge, asks, sorted(Path(folder).iterdir()))
    # A batch with answers to other runs or rubrics is kept, or what was paid for them would be lost.
    judge.cache.remove(*(batch for batch in ended if report.unmatched.isdisjoint(batch.requests)))
    if not report.unanswered and (wave := judge.cache.get(WaveSize, _wave_key(judge))):
        # The work is done, and the account's limit may have risen before there is more.
        judge.cache.remove(wave)
    return report


async def _queued_tokens(judge: ModelJudge) -> int:
    """Return the tokens of the batches that the provider is still working on, and forget those that it refused."""
    states = [(batch, await _state(judge, batch)) for batch in judge.answers.submitted()]
    queued = 0
    for batch, state in states:
        if state and state.status == "failed" and not state.output_file_id:
            judge.cache.remove(batch)
        elif state and state.status not in _ENDED:
            queued += batch.tokens
    return queued


async def _fetch(judge: ModelJudge, batch: Submitted, folder: Path) -> bool:
    """Return whether the batch has ended, and if so save its output in the folder."""
    state = await _state(judge, batch)
    if state is None or state.status not in _ENDED:
        return False
    async with _client(judge) as client:
        from openai import NotFoundError

        try:
            for file_id in filter(None, (state.output_file_id, state.error_file_id)):
                with tempfile.NamedTemporaryFile(dir=folder, delete=False) as saved:
                    saved.write((await client.files.content(file_id)).content)
        except NotFoundError:
            _tell_not_found(judge, batch)
            return False
    return True


async def _state(judge: ModelJudge, batch: Submitted) -> "Batch | None":
    """Ask for a batch's state and tell the user. If it was refused for its size, note how large a wave may be."""
    async with _client(judge) as client:
        from openai import NotFoundError

        try:
            state = await client.batches.retrieve(batch.key)
        except NotFoundError:
            _tell_not_found(judge, batch)
            return None
    errors = (state.errors and state.errors.data) or []
    judge.notify(
        ": ".join([f"{batch.key} is {state.status}", *[error.message for error in errors if error.message][:1]])
    )
    if full := next((error for error in errors if error.code == _QUEUE_FULL), None):
        _note_wave_size(judge, batch, full.message or "")
    return state


def _note_wave_size(judge: ModelJudge, refused: Submitted, message: str) -> None:
    """Store the limit that the provider named. If the batches were within it, other work shares the queue."""
    named = _QUEUE_LIMIT.search(message)
    limit = int(named[1].replace(",", "")) if named else None
    held = sum(batch.tokens for batch in judge.answers.submitted())
    # A batch of an earlier release has no count of tokens.
    tokens = limit if limit and (held > limit or not refused.tokens) else held // 2
    known = judge.cache.get(WaveSize, _wave_key(judge))
    wave = WaveSize(key=_wave_key(judge), tokens=min(tokens, known.tokens) if known else tokens)
    if wave.tokens and wave != known:
        judge.cache.put(wave)
        judge.notify(f"from now on `judge batch submit` sends waves of about {wave.tokens:,} tokens")


def _wave_key(judge: ModelJudge) -> str:
    return digest([judge.settings.address, judge.settings.model])


def _tell_not_found(judge: ModelJudge, batch: Submitted) -> None:
    judge.notify(f"{batch.key} is not found with this key; if it is gone: judge cache prune --batch {batch.key}")


@asynccontextmanager
async def _client(judge: ModelJudge) -> AsyncIterator["AsyncOpenAI"]:
    """Open the SDK's client for the judge's endpoint. Its errors, which may repeat the key, become JudgeError."""
    import httpx2
    import openai

    endpoint = OpenAICompatible(judge.settings)
    try:
        async with _sdk_client(endpoint) as client:
            yield client
    except RequestFailed as failure:
        raise _failed(failure) from None
    except NoReply as error:
        raise _failed(endpoint.failure_without_reply(error)) from None
    except openai.APIStatusError as error:
        raise _failed(endpoint.failure_in_reply(reply_of(error.response))) from None
    except openai.APIConnectionError as error:
        raise _failed(endpoint.failure_without_reply(no_reply(error.__cause__))) from None
    except (httpx2.RequestError, OSError) as error:
        raise _failed(endpoint.failure_without_reply(no_reply(error))) from None


def _sdk_client(endpoint: OpenAICompatible) -> "AsyncOpenAI":
    import openai

    settings = endpoint.settings
    # The SDK would send these to any endpoint. Those that are meant for this one are among its own.
    withheld: dict[str, Any] = dict.fromkeys(headers_from_openai_variables(), openai.omit)
    headers, http = withheld | endpoint.key_headers, httpx_client(settings.timeout)
    client = openai.AsyncOpenAI(
        base_url=settings.address,
        default_query={"api-version": settings.api_version} if settings.api_version else None,
        api_key="none",
        admin_api_key="",
        default_headers=headers,
        max_retries=0,
        timeout=http.timeout,
        http_client=http,
    )
    # The SDK lets these two overrule the headers that it was given.
    client.organization, client.project = map(endpoint.key_headers.get, ("Openai-Organization", "Openai-Project"))
    return client


def _failed(failure: RequestFailed) -> JudgeError:
    return JudgeError(f"the Batch API failed: {failure}")
