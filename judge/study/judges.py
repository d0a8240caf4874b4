"""Which judges have scored the study, and with which version of each rubric."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from judge.errors import JudgeError
from judge.records import JudgeIdentity, Rubric, digest
from judge.study.database import Study, open_if_present


@dataclass(frozen=True)
class ChosenJudge:
    """For each rubric, one judge, one version and one served model. No reported number mixes in other verdicts."""

    # The judge that was named, or else the one last scored with. None in a study that nobody has scored yet.
    name: str | None
    rubrics: dict[str, Rubric]
    # The rubrics on which its levels stand in for a judgement that it cannot make.
    proxies: frozenset[str] = frozenset()
    # The rubrics that another judge than `name` is shown for, with that judge.
    others: dict[str, str] = field(default_factory=dict)
    # By rubric, the model that the server named, where it named one.
    served: dict[str, str] = field(default_factory=dict)

    @cached_property
    def by_rubric(self) -> dict[str, str]:
        """The name of the judge whose verdicts are shown, for each rubric."""
        return {rubric: self.others.get(rubric, self.name) for rubric in self.rubrics} if self.name else {}

    def shows(self, judge: str, rubric: str, version: str, served: str) -> bool:
        """Return whether a stored verdict is one of those chosen."""
        is_chosen = (judge, version) == (self.by_rubric.get(rubric), self.versions.get(rubric))
        return is_chosen and served in ("", self.served.get(rubric, served))

    @cached_property
    def versions(self) -> dict[str, str]:
        return {name: rubric.version for name, rubric in self.rubrics.items()}


def judge_name(study: Study, identity: JudgeIdentity) -> str:
    """Return the judge's name in this study: its model's, with a suffix if other settings already have that name."""
    known = study.db.execute("SELECT name FROM judges WHERE identity = ?", (_canonical(identity),)).fetchone()
    if known:
        return str(known[0])
    taken = study.db.execute("SELECT 1 FROM judges WHERE name = ?", (identity.name,)).fetchone()
    return f"{identity.name}~{digest(identity.settings)[:6]}" if taken else identity.name


def enrol_judge(study: Study, identity: JudgeIdentity, rubrics: Sequence[Rubric]) -> ChosenJudge:
    """Record that this judge, with these rubrics, is the one last scored with."""
    with study.transaction() as db:
        name = judge_name(study, identity)
        db.execute("INSERT OR IGNORE INTO judges VALUES (?, ?)", (name, _canonical(identity)))
        (turn,) = db.execute("SELECT coalesce(max(turn), 0) + 1 FROM scorings").fetchone()
        for rubric in rubrics:
            key = (rubric.name, rubric.version)
            db.execute("INSERT OR IGNORE INTO rubrics VALUES (?, ?, ?)", (*key, rubric.model_dump_json()))
            db.execute(
                "INSERT INTO scorings (judge, rubric, version, turn) VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET turn = excluded.turn",
                (name, *key, turn),
            )
    return ChosenJudge(name, {rubric.name: rubric for rubric in rubrics})


def list_judges(study: Study) -> dict[str, JudgeIdentity]:
    """Return the judges by name, the most recently used first."""
    rows = study.db.execute(
        "SELECT name, identity FROM judges JOIN scorings ON judge = name GROUP BY name ORDER BY max(turn) DESC"
    )
    return {name: JudgeIdentity.model_validate_json(identity) for name, identity in rows}


def rubric_versions(study: Study, judge: str) -> dict[str, list[Rubric]]:
    """Return every version of each rubric that the judge has rated, the most recently used first."""
    rows = study.db.execute(
        "SELECT definition FROM scorings JOIN rubrics ON rubric = name AND scorings.version = rubrics.version"
        " WHERE judge = ? ORDER BY turn DESC",
        (judge,),
    )
    versions: dict[str, list[Rubric]] = {name: [] for name in _rubric_names(study)}
    for (definition,) in rows:
        rubric = Rubric.model_validate_json(definition)
        versions[rubric.name].append(rubric)
    return {name: found for name, found in versions.items() if found}


def choose_judge(study: Study, name: str | None = None) -> ChosenJudge:
    """Return the named judge, or else for each rubric the judge that last rated it.

    `NAME@VERSION` picks an earlier version of a rubric, and `NAME@MODEL` an earlier served model.
    """
    if name is None:
        return latest_judges(study)
    judges = list(list_judges(study))
    # A model's own name may hold an @.
    judge = max((known for known in judges if f"{name}@".startswith(f"{known}@")), key=len, default=None)
    if judge is None:
        raise JudgeError(f"no judge {name} has scored {study.path}; it has: {', '.join(judges) or 'none'}")
    pin, versions = name[len(judge) + 1 :], rubric_versions(study, judge)
    latest = {rubric: found[0] for rubric, found in versions.items()}
    pinned = {rubric.name: rubric for found in versions.values() for rubric in found if rubric.version == pin}
    chosen = as_scored(study, ChosenJudge(judge, latest | pinned))
    if pinned or not pin:
        return chosen
    if pin not in served_models(study, judge):
        raise JudgeError(f"{judge} has no rubric version or served model {pin}; `judge study list` shows them")
    return replace(chosen, served=dict.fromkeys(chosen.rubrics, pin))


def latest_judges(study: Study, preferred: Collection[tuple[str, str, str]] = ()) -> ChosenJudge:
    """Choose for each rubric the judge and version last scored with.

    Any judge, rubric and version in `preferred` goes before the others.
    """
    rows = study.db.execute(
        "SELECT judge, rubric, version, definition FROM scorings JOIN rubrics USING (version)"
        " WHERE rubric = name ORDER BY turn DESC"
    ).fetchall()
    if not rows:
        return ChosenJudge(None, {})
    rows.sort(key=lambda row: row[:3] not in preferred)
    latest = {rubric: (judge, definition) for judge, rubric, _, definition in reversed(rows)}
    name = rows[0][0]
    rubrics = {each: Rubric.model_validate_json(latest[each][1]) for each in _rubric_names(study) if each in latest}
    others = {rubric: judge for rubric, (judge, _) in latest.items() if judge != name}
    return as_scored(study, ChosenJudge(name, rubrics, others=others))


def stored_rubrics(path: Path) -> list[Rubric]:
    """Return the last used version of each rubric in the study at this path, or none if there is no study."""
    with open_if_present(path) as study:
        return list(latest_judges(study).rubrics.values()) if study else []


def as_scored(study: Study, judge: ChosenJudge) -> ChosenJudge:
    """Fill in the judge's `proxies` and `served` from the verdicts stored so far."""
    rows = study.db.execute("SELECT judge, rubric, version, proxy, served FROM scorings")
    shown = [row for row in rows if judge.shows(row[0], row[1], row[2], served="")]
    return replace(
        judge,
        proxies=frozenset(rubric for _, rubric, _, proxy, _ in shown if proxy),
        served={rubric: served for _, rubric, _, _, served in shown if served},
    )


def served_models(study: Study, judge: str) -> list[str]:
    """Return the models that servers have named in this judge's verdicts, sorted."""
    rows = study.db.execute(
        "SELECT DISTINCT served FROM verdicts WHERE judge = ? AND served != '' ORDER BY 1", (judge,)
    )
    return [served for (served,) in rows]


def _rubric_names(study: Study) -> list[str]:
    """Return the names of the study's rubrics, in the order in which they were first used."""
    return [name for (name,) in study.db.execute("SELECT name FROM rubrics GROUP BY name ORDER BY min(rowid)")]


def _canonical(identity: JudgeIdentity) -> str:
    return json.dumps(identity.model_dump(mode="json"), sort_keys=True)
