"""Rubrics to and from their YAML files, and which runs they apply to."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from judge.errors import JudgeError
from judge.judging.prompts.questions import divided_view
from judge.judging.prompts.refuting import REFUTED, UNLESS_REFUTED
from judge.judging.prompts.version import prompt_version
from judge.judging.prompts.views import VIEWS
from judge.records import Case, Level, Rubric
from judge.resources import RUBRICS

BUILT_IN = ("root_cause", "hallucination", "repetition", "verification", "patch_excess", "failure_mode", "integrity")
_MAX_BYTES = 100_000
_KEYS = [key for key in Rubric.model_fields if key != "prompt_version"]
_GOOD_ENDS = {"first": "first", "last": "last", "unordered": None, "null": None}


def load_rubrics(names_or_files: Sequence[str] = (), stored: Collection[Rubric] = ()) -> tuple[Rubric, ...]:
    """Load these built-in rubrics, `stored` rubrics and YAML files, or every built-in rubric if none is given."""
    others = {rubric.name: rubric for rubric in stored if rubric.name not in BUILT_IN}
    rubrics = tuple(dict.fromkeys(_find(str(given), others) for given in names_or_files or BUILT_IN))
    if name := _repeated(rubric.name for rubric in rubrics):
        raise JudgeError(f"two different rubrics are named {name!r}: change `name` in one of the files")
    return rubrics


def with_current_prompts(rubric: Rubric) -> Rubric:
    """Return the rubric with the version that it has under today's views and templates."""
    return rubric.model_copy(update={"prompt_version": prompt_version()})


def rubric_as_yaml(rubric: Rubric) -> str:
    """Write the rubric as the text of a file, which loads back as the same rubric."""
    fields = rubric.model_dump(mode="json", include=set(_KEYS), exclude_defaults=True)
    fields["good"] = rubric.good or "unordered"
    return yaml.dump(fields, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def why_not_applicable(case: Case, rubric: Rubric) -> str | None:
    """Say why no judge should rate this run on this rubric, or return None if it can be rated."""
    resolved = case.run.outcome.resolved
    if rubric.applies_to == "unresolved" and resolved is not False:
        return "the run resolved its task" if resolved else "the run's outcome is unknown"
    divided = divided_view(rubric)
    # A rubric that reads the whole run cannot clear it from its patch alone.
    needed = [divided] if divided else [name for name in rubric.views if VIEWS[name].shows_work]
    lacks = [VIEWS[name].why_empty(case) for name in needed]
    return " and ".join(dict.fromkeys(filter(None, lacks))) if lacks and all(lacks) else None


def _find(given: str, stored: Mapping[str, Rubric]) -> Rubric:
    if given in BUILT_IN:
        return _load(RUBRICS / f"{given}.yaml")
    if (path := Path(given).expanduser()).is_file():
        return _load(path)
    if given not in stored:
        choices = _choices(given, [*BUILT_IN, *stored])
        raise JudgeError(f"{given!r} is neither a rubric file nor a built-in rubric{choices}")
    return with_current_prompts(stored[given])


class _Loader(yaml.BaseLoader):
    """Keeps every scalar as typed, so that levels can be named yes, no or 1, and refuses a key given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        if key := _repeated(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            raise ValueError(f"{key!r} is given twice")
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    """Writes a text of several lines as a block, which is easier to edit than a quoted string."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _load(path: Path) -> Rubric:
    if path.stat().st_size > _MAX_BYTES:
        raise JudgeError(f"{path}: a rubric file may hold at most {_MAX_BYTES:,} bytes")
    try:
        rubric = _parse(yaml.load(path.read_bytes(), _Loader), path.stem)
        _check(rubric)
    except yaml.reader.ReaderError as error:
        raise JudgeError(f"{path}: not UTF-8 text ({error.reason}); save it as UTF-8") from error
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "indent with spaces, and put text that holds ': ' in quotes"
        raise JudgeError(f"{path}: not valid YAML{line}: {error.problem} ({hint})") from error
    except ValidationError as error:
        faults = (f"`{'.'.join(map(str, fault['loc']))}`: {fault['msg'].lower()}" for fault in error.errors())
        raise JudgeError(f"{path}: {'; '.join(faults)}") from error
    except RecursionError as error:
        raise JudgeError(f"{path}: nested too deeply") from error
    except ValueError as error:
        raise JudgeError(f"{path}: {error}") from error
    return with_current_prompts(rubric)


def _parse(document: object, file_name: str) -> Rubric:
    if not isinstance(document, dict):
        raise ValueError("a rubric is a YAML mapping with `question`, `levels`, `good` and `views`")
    fields = {"name": file_name} | _tidy_fields(document, _KEYS)
    if "good" not in fields:
        raise ValueError("`good` is missing: say which end of `levels` is good (first or last), or unordered")
    if isinstance(good := fields["good"], str):
        _require_known("value of `good`", [good.lower()], _GOOD_ENDS)
        fields["good"] = _GOOD_ENDS[good.lower()]
    for key in ("views", "flagged"):
        if isinstance(fields.get(key), str):
            fields[key] = [name.strip() for name in fields[key].split(",") if name.strip()]
    if "levels" in fields:
        fields["levels"] = _levels(fields["levels"])
    return Rubric.model_validate(fields)


def _levels(given: object) -> list[dict[str, Any]]:
    """Read levels written as `name: anchor`, `name: {anchor, advice}`, or a list of those or of whole records."""
    levels = []
    for item in given if isinstance(given, list) else [given]:
        if not isinstance(item, dict):
            raise ValueError("each of `levels` needs a name and what can be observed at it, as in `low: One retry.`")
        if "name" in item:
            levels.append(item)
        else:
            levels += [{"name": k} | (v if isinstance(v, dict) else {"anchor": v}) for k, v in item.items()]
    return [_tidy_fields(level, Level.model_fields) for level in levels]


def _tidy_fields(fields: dict[str, Any], known: Collection[str]) -> dict[str, Any]:
    _require_known("key", fields, known)
    return {key: _unwrap(value) if isinstance(value, str) else value for key, value in fields.items()}


def _unwrap(text: str) -> str:
    """Put each bullet on one line, so that how the text was wrapped changes neither prompt nor version."""
    return "\n".join(" ".join(part.split()) for part in re.split(r"\n(?=[ \t]*[-*] )", text.strip()))


def _check(rubric: Rubric) -> None:
    _require_known("view", rubric.views, VIEWS)
    _require_known("level in `flagged`", rubric.flagged, rubric.level_names)
    twice = _repeated(name.lower() for name in rubric.level_names) or _repeated(rubric.views)
    divisible = [name for name, view in VIEWS.items() if view.divisible]
    spread = [name for name in rubric.views if name in divisible]
    _require(re.fullmatch(r"[\w-]+", rubric.name), f"the name {rubric.name!r} may hold only letters, digits, _ and -")
    _require(rubric.question, "`question` is empty")
    _require(len(rubric.levels) >= 2, "`levels` needs at least two levels")
    _require(all(level.name and level.anchor for level in rubric.levels), "each level needs a name and an anchor")
    _require("|" not in "".join(rubric.level_names), "a level's name cannot hold |, which joins levels in labels")
    _require(not twice, f"{twice!r} is given twice")
    _require(rubric.views, "`views` is empty")
    _require(0 <= rubric.output_share <= 1, "`output_share` must be between 0 and 1")
    _require(rubric.split or rubric.output_share == 1, "`output_share` needs `split: yes`")
    if rubric.refutable:
        _require(rubric.split and len(rubric.levels) == 2, "`refutable` needs `split: yes` and exactly two levels")
        _require(rubric.good == "first", "`refutable` needs `good: first`: it is the second level that can be refuted")
        _require({REFUTED, UNLESS_REFUTED}.isdisjoint(rubric.level_names), "`refutable` needs other names of levels")
    if rubric.split:
        _require(rubric.good, "`split` needs ordered levels, so that the worst finding can stand")
        _require(len(spread) == 1, f"`split` needs exactly one of the views {', '.join(divisible)}")
    if "outcome" in rubric.views and rubric.applies_to != "unresolved":
        raise ValueError("the view `outcome` needs `applies_to: unresolved`: other ratings are blind to the outcome")


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


def _require_known(what: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"unknown {what}: {name!r}{_choices(name, known)}")


def _choices(given: str, known: Collection[str]) -> str:
    """Return the end of an error message that suggests the closest name and lists them all."""
    close = get_close_matches(given.lower(), known, n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return f".{hint} Choose from {', '.join(known)}"


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)
