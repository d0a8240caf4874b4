"""Handing batches to the provider, and fetching their answers."""

import tempfile
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from judge.errors import JudgeError
from judge.judging.model.batch_files import ROUTE, Exported, Imported, export_requests, import_answers
from judge.judging.model.cache import Submitted
from judge.judging.model.failures import RequestFailed
from judge.judging.model.judge import ModelJudge
from judge.judging.model.providers.openai_compatible import OpenAICompatible
from judge.judging.model.survey import CaseAndRubric

if TYPE_CHECKING:
    from openai import AsyncOpenAI

# An expired or cancelled batch still returns, and bills, the part that it finished.
_ENDED = ("completed", "expired", "cancelled", "failed")


async def submit(judge: ModelJudge, asks: Iterable[CaseAndRubric]) -> Exported:
    """Send the requests that are neither answered nor submitted.

    The cache remembers each batch until it is collected.
    """
    settings = judge.settings
    with tempfile.TemporaryDirectory() as folder:
        report = export_requests(judge, asks, Path(folder, "requests.jsonl"))
        for file, keys in report.files.items():
            if not keys:
                continue
            async with _client(judge) as client:
                upload = await client.files.create(file=file, purpose="batch")
                batch = await client.batches.create(input_file_id=upload.id, endpoint=ROUTE, completion_window="24h")
            judge.notify(f"submitted {batch.id}, with {len(keys):,} requests")
            submitted = Submitted(key=batch.id, base_url=settings.base_url, model=settings.model, requests=tuple(keys))
            judge.cache.put(submitted)
    return report


async def collect(judge: ModelJudge, asks: Iterable[CaseAndRubric]) -> Imported:
    """Import the answers of every batch that has ended. Never waits for one."""
    with tempfile.TemporaryDirectory() as folder:
        ended = [batch for batch in judge.answers.submitted() if await _fetch(judge, batch, Path(folder))]
        report = import_answers(judge, asks, sorted(Path(folder).iterdir()))
    # A batch with answers to other runs or rubrics is kept, or what was paid for them would be lost.
    judge.cache.remove(*(batch for batch in ended if report.unmatched.isdisjoint(batch.requests)))
    return report


async def _fetch(judge: ModelJudge, batch: Submitted, folder: Path) -> bool:
    """Return whether the batch has ended, and if so save its output in the folder."""
    async with _client(judge) as client:
        from openai import NotFoundError

        try:
            state = await client.batches.retrieve(batch.key)
            faults = [error.message for error in (state.errors and state.errors.data) or [] if error.message]
            judge.notify(": ".join([f"{batch.key} is {state.status}", *faults[:1]]))
            if state.status not in _ENDED:
                return False
            for file_id in filter(None, (state.output_file_id, state.error_file_id)):
                with tempfile.NamedTemporaryFile(dir=folder, delete=False) as saved:
                    saved.write((await client.files.content(file_id)).content)
        except NotFoundError:
            judge.notify(
                f"{batch.key} is not found with this key; if it is gone: judge cache prune --batch {batch.key}"
            )
            return False
    return True


@asynccontextmanager
async def _client(judge: ModelJudge) -> AsyncIterator["AsyncOpenAI"]:
    endpoint = OpenAICompatible(judge.settings)
    try:
        with endpoint.failures():
            yield endpoint.client
    except RequestFailed as failure:
        raise JudgeError(f"the Batch API failed: {failure}") from None
    finally:
        await endpoint.close()
