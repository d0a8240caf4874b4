"""On real source in any language: whole files against lizard, and a hunk alone against the whole file.

python benchmarks/patch_languages.py FOLDER... [--files 40] [--show 0]
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

import lizard

from judge.patch.languages import find_language
from judge.patch.outline.messages import Stretch, Version
from judge.patch.outline.worker import outline

HUNKS_A_FILE = 15


def whole(language, lines, asked):
    return outline(language, [Version([Stretch(1, "\n".join(lines))], list(asked), whole=True)])[0]


def against_lizard(path, language, lines):
    """Only functions that lizard names, and that hold no others, since it counts inner ones apart."""
    functions = lizard.analyze_file.analyze_source_code(path.name, "\n".join(lines)).function_list
    for function in functions:
        name = re.findall(r"\w+", function.name)[-1:]
        span = range(function.start_line, min(function.end_line, len(lines)) + 1)
        if not span or "anonymous" in function.name or sum(it.start_line in span for it in functions) > 1:
            continue
        found = whole(language, lines, span)
        ours = {place.names[-1] for place in found.places.values() if place.names}
        is_named = any(set(name) <= set(re.findall(r"\w+", own)) for own in ours)
        yield "named as by lizard", is_named, f"{span[0]} {function.name}: {ours}"
        if is_named:
            gap = found.complexity - function.cyclomatic_complexity
            yield "complexity within 1", abs(gap) <= 1, f"{span[0]} {function.name}: {gap:+}"


def against_whole_file(language, lines, chance):
    """Seven lines under git's default heading. The symbol may lack its outer names, or be one around the true one."""
    filled = [number for number, line in enumerate(lines, 1) if line.strip()]
    for line in chance.sample(filled, min(len(filled), HUNKS_A_FILE)):
        start = max(1, line - 3)
        headings = [text[:80] for text in lines[: start - 1] if re.match(r"[A-Za-z_$]", text)]
        stretch = Stretch(start, "\n".join(lines[start - 1 : line + 3]), tuple(headings[-1:]))
        place = outline(language, [Version([stretch], [line], whole=False)])[0].places[line]
        true = whole(language, lines, [line]).places[line]
        if true.known:
            yield "hunks placed", place.known, None
        if true.known and place.known:
            is_right = place.names[-1] in true.names if place.names else not true.names
            yield "placed rightly", is_right, f"{line} {lines[line - 1].strip()[:50]}: {place.names}, not {true.names}"


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("folders", type=Path, nargs="+")
    options.add_argument("--files", type=int, default=40, help="files a language")
    options.add_argument("--show", type=int, default=0, help="disagreements to print for each figure")
    arguments = options.parse_args()
    by_language = defaultdict(list)
    for path in sorted(path for folder in arguments.folders for path in folder.rglob("*")):
        if (language := find_language(path.name)) and path.is_file() and 1500 < path.stat().st_size < 50_000:
            by_language[language.name].append(path)
    for name, paths in sorted(by_language.items()):
        chance, total, right = random.Random(0), Counter(), Counter()
        for path in chance.sample(paths, min(len(paths), arguments.files)):
            language, lines = find_language(path.name), path.read_text(errors="replace").split("\n")
            checks = (*against_lizard(path, language, lines), *against_whole_file(language, lines, chance))
            for figure, agrees, detail in checks:
                total[figure] += 1
                right[figure] += agrees
                if detail and not agrees and total[figure] - right[figure] <= arguments.show:
                    print(f"  not {figure}: {path.name}:{detail}")
        print(f"{name}:", "; ".join(f"{figure} {right[figure]} of {count}" for figure, count in sorted(total.items())))


if __name__ == "__main__":
    main()
