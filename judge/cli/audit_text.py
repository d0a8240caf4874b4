"""An audit, for the terminal."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from judge.cli.audit_details import details, kappa_table, left_out
from judge.cli.text_parts import PROXY_NOTE, indented, notes
from judge.insight.audit import JudgeAudit, Kappa
from judge.insight.audit.results import PEOPLE

# With more judges than this on a rubric, they are only ranked.
_DETAILED_JUDGES = 3


def audit_text(lines: Sequence[JudgeAudit]) -> Group:
    """Each judge in full, and then, since a terminal shows the end, all of them in a table."""
    rubrics = {name: [line for line in lines if line.rubric == name] for name in dict.fromkeys(x.rubric for x in lines)}
    detailed = [line for line in lines if len(rubrics[line.rubric]) <= _DETAILED_JUDGES]
    parts: list[RenderableType] = [part for line in detailed for part in ("", _title(line), indented(*details(line)))]
    if len(rubrics) < len(lines):
        parts += [part for judges in rubrics.values() for part in ("", _ranking(judges))]
    elif len(lines) > 1:
        parts += ["", kappa_table("summary", [(_rubric(line), line, _asked(line)) for line in lines])]
    hints = [
        "Intervals are 95%, clustered by task. The baseline always gives the reference's commonest level.",
        "Kappa, alpha and AC are 0 for agreement by chance and 1 for perfect agreement.",
        *["--judge NAME shows one judge in full."] * (len(detailed) < len(lines)),
        *(PROXY_NOTE for line in lines if line.proxy),
    ]
    return Group(*parts[1:], notes(hints))


def _rubric(line: JudgeAudit) -> str:
    return line.rubric + "*" * line.proxy


def _asked(line: JudgeAudit) -> int:
    return line.n + sum(left_out(line).values())


def _title(line: JudgeAudit) -> Text:
    who = "people against each other" if line.judge == PEOPLE else f"{line.judge} against {line.reference}"
    version = f"  version {line.rubric_version}" if line.rubric_version else ""
    return Text.assemble((f"{_rubric(line)}: {who}", "bold"), (version, "dim"))


def _ranking(judges: Sequence[JudgeAudit]) -> RenderableType:
    first, one_reference = judges[0], len({line.reference for line in judges}) == 1
    rows: list[tuple[str, Kappa, int]] = [
        (line.judge + "*" * line.proxy + ("" if one_reference else f" against {line.reference}"), line, _asked(line))
        for line in sorted(judges, key=lambda line: (line.kappa is None, -(line.kappa or 0)))
    ]
    if first.ceiling:
        rows.insert(0, ("people (the ceiling)", first.ceiling, first.ceiling.n))
    title = f"{first.rubric}, against {first.reference}" if one_reference else first.rubric
    return Group(Text(title, "bold"), kappa_table("judge", rows))
