"""Every pattern of the package takes linear time, so that no log can stall a scoring.

Patterns are found by importing every module, so a new one is covered without being listed here.
"""

import importlib
import pkgutil
import random
import re
import time
from functools import partial
from pathlib import Path

import pytest

import judge
from judge.measure import measure
from judge.process.output.text import Pattern
from judge.screening import ScreenedPattern
from tests.builders import make_run, message, shell

SHORT, LONG = 500, 4_000
# Eight times the text takes a linear pattern 8 times as long, and a quadratic one 64 times.
MOST_GROWTH = 28
# Below this, in seconds of CPU, a time is mostly noise, and no quadratic pattern is that quick.
MEASURABLE = 0.004
READ_NO_LOG = {"judge.judging.prompts.version._TEMPLATE_COMMENT"}
UNITS = [*" \t\na1A.-/_:'\"(<\\", "a ", "a.", "a/", "a-", "aA", "1.", " \n", "<<"]


def patterns_in(value):
    if isinstance(value, re.Pattern | Pattern | ScreenedPattern):
        yield value
    elif isinstance(value, dict):
        yield from patterns_in([*value, *value.values()])
    elif isinstance(value, tuple | list):
        for item in value:
            yield from patterns_in(item)


def uses():
    """Yield each pattern's name, its text, and a function that runs it as its module does."""
    seen = set()
    sources = "\n".join(path.read_text() for path in Path(judge.__file__).parent.rglob("*.py"))
    for found in pkgutil.walk_packages(judge.__path__, "judge."):
        if found.name.endswith("__main__"):
            continue
        module = importlib.import_module(found.name)
        own = Path(module.__file__).read_text()
        for name, value in vars(module).items():
            for pattern in patterns_in(value) if re.search(rf"^{name}\b", own, re.MULTILINE) else ():
                if pattern in seen:
                    continue
                seen.add(pattern)
                if isinstance(pattern, Pattern):
                    # A table's rows see only the start of a long line, so it is enough that one try is linear.
                    yield f"{found.name}.{name}", pattern.regex, re.compile(pattern.regex).match
                elif isinstance(pattern, ScreenedPattern):
                    yield f"{found.name}.{name}", pattern.pattern, re.compile(pattern.pattern).findall
                    yield f"{found.name}.{name}'s screen", pattern.pattern, pattern.may_match
                elif isinstance(pattern.pattern, str):
                    called = name if pattern is value else rf"(?:{name}\[[^]]+\]|pattern)"
                    methods = set(re.findall(rf"\b{called}\.(\w+)", own if name.startswith("_") else sources))
                    is_anchored = methods and methods <= {"match", "fullmatch"}
                    run = getattr(pattern, min(methods)) if is_anchored else pattern.findall
                    yield f"{found.name}.{name}", pattern.pattern, run


def hostile_texts(source, draw):
    """Yield an opening and a unit to repeat: common characters, and pieces of the pattern's own text."""
    unescaped = re.sub(r"\\[bsSdDwWnAZ]|\(\?(?:P<\w+>|<?[:=!]|i:?)|\{[\d,]+\}", "|", source)
    pieces = [re.sub(r"\\(.)", r"\1", it) for it in re.findall(r"(?:\\.|[^\\|()\[\]*+?^$])+", unescaped)] or ["a"]
    yield from (("", unit) for unit in UNITS)
    for piece in draw.sample(pieces, min(len(pieces), 6)):
        yield from [("", piece), ("", f"{piece} "), (piece, " "), (piece, "a"), (piece, draw.choice(UNITS))]


def cpu_seconds(run, text):
    start = time.thread_time()
    run(text)
    return time.thread_time() - start


def grows_too_fast(run, opening, unit, sizes=(SHORT, LONG), measurable=MEASURABLE):
    short, long = (f"{opening}{unit * (size // len(unit))}\0" for size in sizes)
    if cpu_seconds(run, long) < measurable:
        return False
    return all(cpu_seconds(run, long) > MOST_GROWTH * cpu_seconds(run, short) for _ in range(3))


def test_the_test_tells_a_quadratic_pattern_from_a_linear_one():
    assert grows_too_fast(re.compile(r"\s+x").findall, "", " ")
    assert not grows_too_fast(re.compile(r"(?<!\s)\s++x").findall, "", " ")


def test_every_pattern_takes_linear_time():
    found = [use for use in uses() if use[0] not in READ_NO_LOG]
    assert len(found) > 300
    slow = []
    for name, source, run in found:
        texts = hostile_texts(source, random.Random(source))
        if text := next((text for text in texts if grows_too_fast(run, *text)), None):
            slow.append(f"{name} {source[:40]!r} on {text}")
    assert not slow, "\n".join(slow)


PATCH = "--- a/shop/cart.py\n+++ b/shop/cart.py\n@@ -1 +1 @@\n-total = 1\n+total = 2\n"
PLACES = {
    "command": lambda text: [shell(f"echo {text}")],
    "here-document": lambda text: [shell(f"cat > shop/cart.py <<'E'\n{text}\nE", "1\ttotal = 1")],
    "script": lambda text: [shell(f"python - <<'E'\nopen('shop/cart.py', 'w')\n{text}\nE", "total = 1")],
    "read": lambda text: [shell(f"cat shop/cart.py {text}", "total = 1")],
    "output": lambda text: [shell("cat shop/cart.py", text), shell("pytest", text), shell("pytest", f"{text}.")],
    "words": lambda text: [shell("sed -i s/1/2/ shop/cart.py"), message(f"It reads:\n```\n{text}\n```\n{text}")],
}


@pytest.mark.parametrize("place", PLACES)
def test_measuring_a_run_takes_linear_time(place):
    def run(text):
        measure(make_run(*PLACES[place](text), patch=PATCH))

    run("warm")
    is_slow = partial(grows_too_fast, run, "", sizes=(1_500, 12_000), measurable=0.05)
    assert [unit for unit in (" ", "\n", "a", "<<", "<< ", "'", '"', "(", "a/", "1", "$(") if is_slow(unit)] == []


def test_no_group_is_repeated_possessively():
    """Python before 3.11.5, as in Debian 12, matches `(?:ab)*+` wrongly. `(?>(?:ab)*)` means the same, and works."""
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")
    assert [
        path.name for path in Path(judge.__file__).parent.rglob("*.py") if possessive.search(path.read_text())
    ] == []
