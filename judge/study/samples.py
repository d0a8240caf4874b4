"""The process facts of a bounded number of runs, for what the stored figures do not hold: names, errors and quotes."""

import random
from collections.abc import Sequence

from judge.records import ProcessFacts, Record
from judge.study.database import Study
from judge.study.runs import decoding


class _ProcessOnly(Record):
    """The one part of a stored review that is read."""

    process: ProcessFacts


def sample_process_facts(study: Study, run_ids: Sequence[str], most: int) -> dict[str, ProcessFacts]:
    """Return the process facts of these runs by id or, if there are more than `most`, of a seeded sample of them."""
    chosen = run_ids if len(run_ids) <= most else sorted(random.Random(0).sample(run_ids, most))
    facts = {}
    for run_id in chosen:
        with decoding(study, run_id):
            query = "SELECT review FROM run_details WHERE run_id = ?"
            facts[run_id] = _ProcessOnly.model_validate_json(study.db.execute(query, (run_id,)).fetchone()[0]).process
    return facts
