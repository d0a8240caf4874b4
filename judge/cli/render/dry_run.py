"""Show what a scoring would send and cost, in all and by rubric."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from judge.cli.render.terminal import grid, say, show
from judge.judging.protocol import Spend, dollars
from judge.pipeline.dry_run import DryRun
from judge.wording import counted

_HEADINGS = ["rubric", "requests", "cache hits", "tokens in", "tokens out", "price"]


def print_dry_run(estimate: DryRun, prompts: Path | None, as_json: bool) -> None:
    """Print the estimate. `prompts` is the folder that its prompts were written to, if there is one."""
    total = estimate.spend
    if as_json:
        by_rubric = {name: asdict(spend) for name, spend in estimate.by_rubric.items()}
        line = {"judge": estimate.judge, "runs": estimate.runs, **asdict(total), "by_rubric": by_rubric}
        sys.stdout.write(json.dumps(line) + "\n")
    about = " (tokens and price are estimates)" if total.requests else ""
    show(f"Dry run of {counted(estimate.runs, 'run')}, judged by {estimate.judge}: {total}{about}", stderr=as_json)
    if total.requests:
        show(
            grid(_HEADINGS, [_row(name, spend) for name, spend in estimate.by_rubric.items()], "<>>>>>"), stderr=as_json
        )
    if total.cost_usd is None:
        say("No price is known for this model at this endpoint; --input-price and --output-price give one.")
    if estimate.cannot_fit:
        say(f"Verdicts left unscored, as their rubric does not fit the context window: {estimate.cannot_fit:,}.")
    if prompts:
        say(f"The prompts are in {prompts}.")


def _row(rubric: str, spend: Spend) -> list[str]:
    counts = (spend.requests, spend.cache_hits, spend.input_tokens, spend.output_tokens)
    price = "unknown" if spend.cost_usd is None else dollars(spend.cost_usd)
    return [rubric, *("unknown" if count is None else f"{count:,}" for count in counts), price]
