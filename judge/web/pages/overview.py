"""The overview page, which shows the systems side by side."""

import shlex
from collections.abc import Sequence

from judge.errors import JudgeError
from judge.insight.metrics import level_metric
from judge.insight.profile import Profile, profile
from judge.present.answer import warning_sentences
from judge.study import Study, StudyError, system_names
from judge.web.charts import Axis, scale_of
from judge.web.pages.filters import filters_of, slice_choices
from judge.web.pages.scope import Scope
from judge.web.rendering import Page, in_page_words


def overview_page(study: Study, judge: str | None, systems: Sequence[str], where: Sequence[str]) -> Page:
    """Build the page that profiles these systems, or all of them. A filter that finds nothing stays in the form."""
    names = system_names(study)
    if not names:
        return no_runs_page(study, "overview")
    form = {
        "names": names,
        "ticked": systems or names,
        "where": where,
        "filters": filters_of(slice_choices(study), where),
    }
    # With every box ticked, nothing is chosen.
    chosen = () if set(systems) == set(names) else systems
    try:
        found = profile(study, systems, judge=judge, where=where)
    except StudyError:
        raise
    except JudgeError as error:
        problem = {"problem": in_page_words(error, study.path)}
        return Page("overview_empty", "Overview", form | problem, tab="overview", systems=chosen, status=422)
    shown = [each.system for each in found.systems]
    matching = [each.system for each in found.systems if each.tasks or each.dropped_tasks]
    has_dropped = any(each.dropped_tasks for each in found.systems)
    context = form | {
        "profile": found,
        "keys": {system: number for number, system in enumerate(shown, 1)},
        "scope": Scope(tuple(where), tuple(shown) if has_dropped else ()),
        "groups": [(group, Scope(tuple(where), tuple(group.resolved))) for group in found.groups],
        "metrics": {metric.name: metric for metric in found.metrics},
        "level_metric": level_metric,
        "overlap": {pair: each.tasks for each in found.overlap for pair in ((each.a, each.b), (each.b, each.a))},
        "scales": _scales(found),
        "warnings": warning_sentences(study, matching if systems else (), where, judge),
    }
    return Page("overview", "Overview", context, systems=chosen)


def no_runs_page(study: Study, tab: str) -> Page:
    """Build the page of an empty study, with commands that fill this very study from any folder."""
    flag = f"--study {shlex.quote(str(study.path.resolve()))}"
    text = (
        "Score a folder of logs, or send runs to POST /api/runs. To look around first, score the staged examples; "
        "`judge study remove` takes them out again."
    )
    commands = [f"judge score PATH --tasks FILE {flag}", f"judge demo {flag}"]
    return Page("message", "No runs yet", {"text": text, "commands": commands}, tab=tab)


def _scales(found: Profile) -> dict[str, Axis]:
    return {
        metric.name: scale_of((each.estimates[metric.name] for each in found.systems), metric.unit)
        for metric in found.metrics
    }
