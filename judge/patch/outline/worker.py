"""What the parser process does: outline the versions of one file, whole where it can and else in fragments."""

from judge.patch.languages import Language
from judge.patch.outline.fragments import outline_fragments
from judge.patch.outline.messages import FILE_END, Outline, Version
from judge.patch.outline.parsing import parse, parse_base
from judge.patch.outline.tree import outline_tree


def outline(language: Language, versions: list[Version]) -> list[Outline]:
    """Outline each version of a file, from syntax trees if all have one and otherwise from fragments.

    One method reads all versions, so that a difference between them comes from the patch.
    """
    outlines: list[Outline] = []
    for version in versions:
        parsed = _from_tree(language, version, is_base=not outlines)
        if parsed is None:
            return outline_fragments(language, versions)
        outlines.append(parsed)
    return outlines


def _from_tree(language: Language, version: Version, *, is_base: bool) -> Outline | None:
    if not version.asked:
        return Outline({}, 0)
    top = version.stretches[0]
    if top.start > 1 or top.text.count("\n") + 1 < version.asked[-1]:
        return None
    root = parse_base(language, top.text) if is_base else parse(language, top.text)
    # Macros lead a grammar astray well beyond the spot that it flags.
    if version.whole and not (language.has_macros and root.has_error):
        return outline_tree(language, root, version.asked)
    # The top of a file will do if it parses, but its last symbol may go on.
    found = None if root.has_error else outline_tree(language, root, version.asked)
    if found and language.blocks == "indent":
        last_code = top.text.rstrip().count("\n") + 1
        for line, place in found.places.items():
            if place.reach[1] >= last_code:
                found.places[line] = place._replace(reach=(place.reach[0], FILE_END))
    return found
