"""Which judges have scored the study, and with which version of each rubric."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from judge.errors import JudgeError
from judge.records import JudgeIdentity, Rubric, digest
from judge.study.database import Study


@dataclass(frozen=True)
class ChosenJudge:
    """One judge with one version of each rubric. A reported number never mixes verdicts from outside this choice."""

    # None in a study that nobody has scored yet.
    name: str | None
    rubrics: dict[str, Rubric]
    # The rubrics on which its levels stand in for a judgement that it cannot make.
    proxies: frozenset[str] = frozenset()

    @cached_property
    def by_rubric(self) -> dict[str, str]:
        """The name of the judge whose verdicts are shown, for each rubric."""
        return dict.fromkeys(self.rubrics, self.name) if self.name else {}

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
                "INSERT INTO scorings VALUES (?, ?, ?, ?, 0) ON CONFLICT DO UPDATE SET turn = excluded.turn",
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
    first_seen = study.db.execute("SELECT name FROM rubrics GROUP BY name ORDER BY min(rowid)")
    versions: dict[str, list[Rubric]] = {name: [] for (name,) in first_seen}
    for (definition,) in rows:
        rubric = Rubric.model_validate_json(definition)
        versions[rubric.name].append(rubric)
    return {name: found for name, found in versions.items() if found}


def choose_judge(study: Study, name: str | None = None) -> ChosenJudge:
    """Return the named judge, or else the most recently used. `NAME@VERSION` picks an earlier version of a rubric."""
    judges = list(list_judges(study))
    if name is None and not judges:
        return ChosenJudge(None, {})
    wanted = judges[0] if name is None else name
    # A model's own name may hold an @.
    judge, _, version = (wanted, "", "") if wanted in judges else wanted.rpartition("@")
    if judge not in judges:
        raise JudgeError(f"no judge {wanted} has scored {study.path}; it has: {', '.join(judges) or 'none'}")
    versions = rubric_versions(study, judge)
    pinned = {rubric.name: rubric for found in versions.values() for rubric in found if rubric.version == version}
    if version and not pinned:
        raise JudgeError(f"{judge} has rated no rubric version {version}; `judge study list` shows the versions")
    return with_proxies(study, ChosenJudge(judge, {rubric: found[0] for rubric, found in versions.items()} | pinned))


def with_proxies(study: Study, judge: ChosenJudge) -> ChosenJudge:
    """Fill in the judge's `proxies` from the verdicts stored so far."""
    rows = study.db.execute("SELECT rubric, version FROM scorings WHERE judge = ? AND proxy", (judge.name,))
    proxies = frozenset(rubric for rubric, version in rows if judge.versions.get(rubric) == version)
    return replace(judge, proxies=proxies)


def _canonical(identity: JudgeIdentity) -> str:
    return json.dumps(identity.model_dump(mode="json"), sort_keys=True)
