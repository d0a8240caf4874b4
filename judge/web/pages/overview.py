"""The overview page, which shows the systems side by side."""

from collections.abc import Sequence

from judge.insight.profile import profile
from judge.insight.run_table import SLICE_FIELDS
from judge.study import Study, system_names
from judge.study.queries import field_values
from judge.web.charts import scale_of
from judge.web.rendering import Page

NO_RUNS = {
    "text": "Score a folder of logs, or send runs to POST /api/runs. To look around first, score the examples.",
    "commands": ["judge score PATH --tasks FILE", "judge demo"],
}


def overview_page(study: Study, judge: str | None, systems: Sequence[str], where: Sequence[str]) -> Page:
    """Build the page that profiles these systems, or all of them."""
    names = system_names(study)
    if not names:
        return Page("message", "No runs yet", NO_RUNS, tab="overview")
    found = profile(study, systems, judge=judge, where=where)
    shown = [each.system for each in found.systems]
    # What every link to runs carries, so that it lists exactly the runs behind its number.
    scope = {"shared": shown, "shared_where": where} if any(each.dropped_tasks for each in found.systems) else {}
    overlap = {pair: each.tasks for each in found.overlap for pair in ((each.a, each.b), (each.b, each.a))}
    scales = {
        metric.name: scale_of((each.estimates[metric.name] for each in found.systems), metric.unit)
        for metric in found.metrics
    }
    context = {"profile": found, "shown": shown, "scope": scope, "overlap": overlap, "scales": scales}
    return Page("overview", "Overview", context | {"names": names, "slices": slice_choices(study)})


def slice_choices(study: Study) -> dict[str, list[str]]:
    """Return the values of each field that runs can be sliced by, if it has more than one."""
    return {field: values for field, values in field_values(study, SLICE_FIELDS).items() if len(values) > 1}
