"""With full sources: symbols against `ast` on seeded edits, and complexity against lizard.

python benchmarks/patch_symbols.py [--edits 1000] [--seed 0]
"""

import argparse
import ast
import difflib
import random
import subprocess
import sysconfig
import tempfile
from pathlib import Path

import lizard
from patch_oracle import DEFINITIONS, changed_symbols, definitions, parse

from judge.patch.facts import measure_patch
from judge.records import Run, Task

PACKAGES = ("rich", "jinja2", "pydantic", "_pytest", "starlette", "fastapi", "yaml", "typer", "tenacity", "diskcache")


def edit(lines, chance):
    """The lines after one edit at a statement: insert, change, delete, rename, decorate, or add a function."""
    node = chance.choice([node for node in ast.walk(parse(lines)) if isinstance(node, ast.stmt)])
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
    margin, own = " " * node.col_offset, lines[first : node.end_lineno]
    options = [
        [f"{margin}seeded = 1", *own],
        [*own, f"{margin}if seeded:", f"{margin}    pass"],
        [*own[:-1], own[-1] + "  # seeded"],
        [f"{margin}seeded()"],
        [],
        [*own, "", f"{margin}@staticmethod", f"{margin}def seeded(a):", f"{margin}    return a or 1"],
    ]
    if isinstance(node, DEFINITIONS):
        options.append([f"{margin}@seeded", *own])
    if isinstance(node, ast.FunctionDef):
        options.append([line.replace(f"def {node.name}(", "def seeded(") for line in own])
    return [*lines[:first], *chance.choice(options), *lines[node.end_lineno :]]


def measure(path, before, after, repos=None):
    source = "/dev/null" if before is None else f"a/{path}"
    patch = "\n".join(difflib.unified_diff(before or [], after, source, f"b/{path}", lineterm="")) + "\n"
    task = Task(task_id="seeded-1", base_commit="HEAD")
    run = Run(system="seeded", task=task, format="seeded", origin="", log_hash="", steps=(), patch=patch)
    return measure_patch(run, (), repos)[0]


def commit(files, folder):
    for path, lines in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text("\n".join(lines) + "\n")
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "base"]):
        subprocess.run(["git", *command], cwd=folder, check=True)


def symbols(files, repos, count, chance):
    agreed = tried = 0
    while tried < count:
        path = chance.choice(sorted(files))
        before = after = files[path]
        try:
            for _ in range(chance.randint(1, 3)):
                after = edit(after, chance)
            expected = changed_symbols(before, after)
        except (SyntaxError, IndexError):
            continue
        tried += 1
        changes = measure(path, before, after, repos).changes
        found = {symbol.name: symbol.change for change in changes for symbol in change.symbols or ()}
        agreed += found == expected
        if found != expected:
            print(f"  {path}: differs on {sorted(set(found.items()) ^ set(expected.items()))[:4]}")
    print(f"symbols and their kind of change agree with ast on {agreed} of {tried} edits ({agreed / tried:.1%})")


def complexity(files):
    """Each function is measured as a new file. lizard counts inner functions apart, so theirs are added up."""
    gaps = []
    for lines in files.values():
        for _, _, node in definitions(parse(lines)):
            if not isinstance(node, ast.ClassDef):
                own = ["if True:"] * bool(node.col_offset) + lines[node.lineno - 1 : node.end_lineno]
                theirs = lizard.analyze_file.analyze_source_code("f.py", "\n".join(own) + "\n").function_list
                ours = measure("package/f.py", None, own).complexity_delta - bool(node.col_offset)
                if theirs:
                    gaps.append(abs(ours - sum(function.cyclomatic_complexity for function in theirs)))
    within, exact = sum(gap <= 1 for gap in gaps) / len(gaps), gaps.count(0) / len(gaps)
    print(f"complexity is within 1 of lizard on {within:.1%} of {len(gaps)} functions, and equal on {exact:.1%}")


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--edits", type=int, default=1000)
    options.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()
    installed = Path(sysconfig.get_path("purelib"))
    paths = (path for package in PACKAGES for path in sorted((installed / package).rglob("*.py")))
    texts = {path.relative_to(installed).as_posix(): path.read_text() for path in paths}
    files = {path: text.removesuffix("\n").split("\n") for path, text in texts.items() if "def " in text}
    with tempfile.TemporaryDirectory() as folder:
        commit(files, Path(folder))
        symbols(files, Path(folder), arguments.edits, random.Random(arguments.seed))
    complexity(files)


if __name__ == "__main__":
    main()
