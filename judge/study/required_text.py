"""Work out the plain text that a line must hold to match a regular expression in RE2's syntax.

Whatever is not understood is left out, so the result may ask for too little, but never for too much.
"""

import re

# Stands for any stretch of a line. No pattern holds it, since a pattern is one line.
_GAP = "\n"
_MOST_ALTERNATIVES = 16
_MOST_REPEATS = 8
_TOKEN = re.compile(
    r"""(?P<flags> \(\?[imsU-]*+\) )
      | (?P<open> \( (?: \?[imsU-]*+: | \?P?<\w++> )? )
      | (?P<close> \) )
      | (?P<bar> \| )
      | (?P<repeat> (?: [?*+] | \{ (?P<least> 0|[1-9][0-9]{0,3} ) (?P<more> ,(?: 0|[1-9][0-9]{0,3} )? )? \} ) \?? )
      | (?P<anchor> [$^] | \\[AbBz] )
      | (?P<digit> \\d | \[0-9\] )
      | (?P<any> \. | \\[DnrsStwW] | \[\^?+(?>(?:[^\\\[\]]|\\[^Q])+)\] )
      | (?P<plain> [^\\\[] | \\[^0-9A-Za-z] )
      | (?P<unknown> . )""",
    re.VERBOSE | re.DOTALL,
)


def required_text(pattern: str, *, literal: bool) -> list[list[str]]:
    """Return lists of pieces, such that a matching line holds the pieces of at least one list, in their order.

    The pattern must be valid. Case is to be ignored in the pieces, and a digit stands for any digit. They hold only
    printable ASCII that JSON does not escape. An empty list of pieces rules nothing out.
    """
    alternatives = ["".join(map(_character, pattern))] if literal else _expanded(pattern)
    return [[piece for piece in text.split(_GAP) if piece] for text in alternatives]


def _expanded(pattern: str) -> list[str]:
    """Return the texts that the pattern spells, with a gap for each part that is not plain text."""
    # The open groups, outermost first. A group has branches, a branch has items, and an item has its possible texts.
    groups: list[list[list[list[str]]]] = [[[]]]
    for token in _TOKEN.finditer(pattern):
        items = groups[-1][-1]
        match token.lastgroup:
            case "open":
                groups.append([[]])
            case "close":
                texts = _either(groups.pop())
                groups[-1][-1].append(texts)
            case "bar":
                groups[-1].append([])
            case "repeat":
                items[-1] = _repeated(items[-1], token)
            case "anchor":
                items.append([""])
            case "digit":
                items.append(["0"])
            case "any":
                items.append([_GAP])
            case "plain":
                items.append([_character(token.group()[-1])])
            case "unknown":
                return [_GAP]
    return _either(groups[0])


def _character(character: str) -> str:
    return character if " " <= character <= "~" and character not in '"\\' else _GAP


def _repeated(texts: list[str], repeat: re.Match[str]) -> list[str]:
    """Return the texts of a repeated item. Where the count may vary, they are a gap and the last repeats."""
    least = int(repeat["least"] or repeat.group().startswith("+"))
    is_exact = repeat["least"] and not repeat["more"] and least <= _MOST_REPEATS
    return _in_a_row([[""] if is_exact else [_GAP], *[texts] * min(least, _MOST_REPEATS)])


def _either(branches: list[list[list[str]]]) -> list[str]:
    texts = [text for items in branches for text in _in_a_row(items)]
    return texts if len(texts) <= _MOST_ALTERNATIVES else [_GAP]


def _in_a_row(items: list[list[str]]) -> list[str]:
    starts = [""]
    for texts in items:
        endings = texts if len(starts) * len(texts) <= _MOST_ALTERNATIVES else [_GAP]
        starts = [start + ending for start in starts for ending in endings]
    return starts
