"""Remove keys, tokens and passwords from text, keeping its lines where they are."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

from judge.fileio.values import map_strings
from judge.readers.redact.literals import MASK, is_reference, looks_random, secret_span
from judge.readers.redact.shapes import NAME_WORDS, NAMED_SHAPES, OTHER_SHAPES, SHAPES, Shape
from judge.records import Record, Run
from judge.screening import screen

_Record = TypeVar("_Record", bound=Record)
_Span = tuple[int, int]

_PRIVATE_KEY = r"(PRIVATE KEY(?: BLOCK)?-----)((?:(?!-----).){1,16000})"
_KEY_LINE = r"(\\n|(?<![A-Za-z0-9+/=\\]))(\+?)[A-Za-z0-9+/=]{16,}"
_REMOVED = "Secrets removed from its text: "
# Each secret that is looked for by its own text costs a pass over the run.
_MOST_FOLLOWED = 100
# Every other name word begins with one of these.
_SHORTEST_NAME_WORDS = [word.encode() for word in NAME_WORDS if sum(map(word.startswith, NAME_WORDS)) == 1]
_ANY_SECRET = "|".join([*(shape.pattern for shape in SHAPES), "PRIVATE KEY"])
_ANY_UNNAMED = "|".join(shape.pattern for shape in OTHER_SHAPES)


def redact(text: str) -> str:
    """Return the text with secrets masked and lone surrogates replaced."""
    return _redact(text, [])


def redact_run(run: Run) -> Run:
    """Redact all the run's text, and add a warning that counts the different secrets that were removed.

    A secret that is recognised in one place also goes where it stands alone, as after `echo $PASSWORD`.
    """
    if all(redact(text) == text for text in _strings(run)):
        return run
    secrets = secrets_in(run)
    cleaned = redact_record(run, secrets)
    if not secrets:
        return cleaned
    warning = f"{_REMOVED}{len(secrets)}."
    # A run is found again by these, whatever they look like.
    names = {name: getattr(run, name) for name in ("system", "attempt", "origin", "log_hash")}
    kept = {name: value and encodable(value) for name, value in names.items()}
    task = cleaned.task.model_copy(update={"task_id": encodable(run.task.task_id)})
    return cleaned.model_copy(update={**kept, "task": task, "warnings": (*cleaned.warnings, warning)})


def secrets_counted(warning: str) -> int:
    """Return the number of secrets in a warning that `redact_run` added, and 0 for any other warning."""
    return int(warning[len(_REMOVED) : -1]) if warning.startswith(_REMOVED) else 0


def secrets_in(record: Record) -> list[str]:
    """Return the different secrets in the record's text, in the order found."""
    found: list[str] = []
    for text in _strings(record):
        _redact(text, found)
    return list(dict.fromkeys(found))


def redact_record(record: _Record, known: Collection[str] | None = None) -> _Record:
    """Redact every string of a record, such as a stored case or verdict.

    The `known` secrets also go where no name gives them away, as in a short quote. By default they are the record's.
    """
    known = secrets_in(record) if known is None else known
    followed = sorted([secret for secret in known if _is_distinctive(secret)][:_MOST_FOLLOWED], key=len, reverse=True)

    def clean(text: str) -> str:
        text = redact(text)
        for secret in followed:
            text = text.replace(secret, MASK)
        return text

    if all(clean(text) == text for text in _strings(record)):
        return record
    return record.model_validate(map_strings(record.model_dump(), clean))


def encodable(text: str) -> str:
    """Replace lone surrogates, so that the text can be encoded as UTF-8."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _redact(text: str, found: list[str]) -> str:
    """Return the redacted text, and add its secrets to `found`."""
    text = encodable(text)
    if not screen(_ANY_SECRET)(text):
        return text
    if "PRIVATE KEY" in text:
        text = re.sub(_PRIVATE_KEY, lambda match: _mask_key(match, found), text, flags=re.DOTALL)
    # Named values come first, since one may hold a token and more.
    names = _name_starts(text)
    for shape in NAMED_SHAPES:
        if spans := list(_named_spans(shape, text, names)):
            text = _masked(text, spans, found)
            names = _name_starts(text)
    # A second look finds what a mask has brought to light, such as a token that stood before a password in a URL.
    for _ in range(2 if screen(_ANY_UNNAMED)(text) else 0):
        # All shapes look before any is masked, since a mask may cover the words that give another secret away.
        spans = [span for shape in OTHER_SHAPES if screen(shape.pattern)(text) for span in _spans(shape, text)]
        text = _masked(text, spans, found)
    return text


def _masked(text: str, spans: Iterable[_Span], found: list[str]) -> str:
    """Return the text with these spans masked, and add what they held to `found`. Spans that overlap are one."""
    pieces, position = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= position:
            found.append(text[start:end])
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _name_starts(text: str) -> list[int]:
    """Return the positions of the words that may make a name a secret's. `find` is far quicker at this than `re`."""
    # One byte for each character, which keeps the positions.
    lowered = text.encode("ascii", "replace").lower()
    starts = []
    for word in _SHORTEST_NAME_WORDS:
        start = -1
        while (start := lowered.find(word, start + 1)) >= 0:
            starts.append(start)
    return sorted(starts)


def _named_spans(shape: Shape, text: str, names: list[int]) -> Iterator[_Span]:
    """Yield each secret of a shape that begins with a name, given where the names start."""
    pattern, position = re.compile(shape.pattern), 0
    for start in names:
        if start >= position and (match := pattern.match(text, start)):
            if span := secret_span(match, is_assigned=shape.test == "assigned"):
                yield span
            # What follows a harmless name may hold another name.
            position = span[1] if span else match.end("name")


def _spans(shape: Shape, text: str) -> Iterator[_Span]:
    """Yield each secret of a shape that has no name."""
    pattern, position = re.compile(shape.pattern), 0
    while match := pattern.search(text, position):
        start, position = match.span("value" if "value" in pattern.groupindex else 0)
        if _passes(shape, text[start:position]):
            yield start, position


def _passes(shape: Shape, value: str) -> bool:
    if shape.test == "certain":
        return True
    return not is_reference(value) and (shape.test == "filled" or looks_random(value))


def _is_distinctive(secret: str) -> bool:
    """Return whether the secret is unlike any word or number, so that it is the secret wherever it stands."""
    is_mixed = re.search(r"[A-Za-z]", secret) and re.search(r"\d", secret)
    return looks_random(secret) or (len(secret) >= 10 and bool(is_mixed))


def _strings(record: Record) -> Collection[str]:
    """Return the different strings in the record, in order."""
    strings: dict[str, None] = {}
    _collect([record], strings)
    return strings


def _collect(values: Iterable[object], strings: dict[str, None]) -> None:
    for value in filter(None, values):
        if isinstance(value, str):
            strings[value] = None
        elif isinstance(value, (tuple, list)):
            _collect(value, strings)
        elif isinstance(value, dict):
            _collect(value.values(), strings)
        # Numbers are ruled out first, since the test for a record is slow.
        elif not isinstance(value, (int, float)) and isinstance(value, Record):
            _collect(vars(value).values(), strings)


def _mask_key(match: re.Match[str], found: list[str]) -> str:
    is_opening = "BEGIN" in match.string[max(0, match.start() - 20) : match.start()]
    if not is_opening or not (line := re.search(_KEY_LINE, match[2])):
        return match[0]
    found.append(line[0].removeprefix("\\n").lstrip("+"))
    return match[1] + re.sub(_KEY_LINE, rf"\1\2{MASK}", match[2])
