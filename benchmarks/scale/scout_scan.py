"""Run with Scout's Python: `import`, or `scan URL CONCURRENCY` as one structured scanner in one process."""

import asyncio
import json
import sys
from pathlib import Path

from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, GenerateConfig
from inspect_scout import AnswerStructured, Transcript, llm_scanner, scan, scanner, transcripts_db, transcripts_from
from pydantic import Field, create_model

ROLES = {"user": ChatMessageUser, "assistant": ChatMessageAssistant}


async def import_transcripts():
    rows = map(json.loads, Path("transcripts.jsonl").read_text().splitlines())
    async with transcripts_db("transcripts") as store:
        await store.insert(
            [
                Transcript(
                    transcript_id=f"run-{number}",
                    source_type="corpus",
                    source_id=row["id"],
                    messages=[ROLES[role](content=text) for role, text in row["messages"]],
                )
                for number, row in enumerate(rows)
            ]
        )


@scanner(messages="all")
def four_rubrics():
    questions = json.loads(Path("questions.json").read_text())
    levels = create_model("Levels", **{name: (str, Field(description=text)) for name, text in questions.items()})
    # A window that no run fills, so that Scout makes one request a run.
    return llm_scanner(question="Rate the run.", answer=AnswerStructured(levels), cache=True, context_window=1_000_000)


def scan_transcripts(url, concurrency):
    status = scan(
        [four_rubrics()],
        transcripts_from("transcripts"),
        model="openai-api/loopback/m",
        model_base_url=url,
        model_config=GenerateConfig(max_connections=int(concurrency)),
        max_transcripts=int(concurrency),
        max_processes=1,
        display="none",
        fail_on_error=True,
    )
    assert status.complete and not status.errors, status.errors


if __name__ == "__main__":
    if sys.argv[1] == "import":
        asyncio.run(import_transcripts())
    else:
        scan_transcripts(*sys.argv[2:])
