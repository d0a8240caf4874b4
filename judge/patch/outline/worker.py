"""What the parser process does: outline the versions of one file, whole where it can and else in fragments."""

from judge.patch.languages import Language
from judge.patch.outline.fragments import outline_fragments
from judge.patch.outline.messages import FILE_END, Outline, Version
from judge.patch.outline.parsing import parse_file
from judge.patch.outline.tree import outline_tree


def outline(language: Language, versions: list[Version]) -> list[Outline]:
    """Outline each version of a file, from syntax trees if all have one and otherwise from fragments.

    One method reads all versions, so that a difference between them comes from the patch.
    """
    outlines = []
    for version in versions:
        parsed = _from_tree(language, version)
        if parsed is None:
            return outline_fragments(language, versions)
        outlines.append(parsed)
    return outlines


def _from_tree(language: Language, version: Version) -> Outline | None:
    if not version.asked:
        return Outline({}, 0)
    top = version.stretches[0]
    if top.start > 1 or len(top.lines) < version.asked[-1]:
        return None
    root = parse_file(language, "\n".join(top.lines))
    # Macros lead a grammar astray well beyond the spot that it flags.
    if version.whole and not (language.has_macros and root.has_error):
        return outline_tree(language, root, version.asked)
    # The top of a file will do if it parses, but its last symbol may go on.
    found = None if root.has_error else outline_tree(language, root, version.asked)
    if found and language.blocks == "indent":
        last_code = next(number for number in range(len(top.lines), 0, -1) if top.lines[number - 1].strip())
        for line, place in found.places.items():
            if place.reach[1] >= last_code:
                found.places[line] = place._replace(reach=(place.reach[0], FILE_END))
    return found
