"""The search index: the distinct words of a run, and the words that a run must hold to match a pattern.

A pattern may start or end inside a word, so its words are looked for as substrings of the vocabulary.
"""

import re
import string

from judge.records import Run
from judge.study.run_text import texts_of

_WORD_BYTES = (string.ascii_letters + string.digits + "_").encode()
# Turns capitals into small letters, and all that is not part of a word into a space.
_TO_WORDS = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256)).lower()
# Shorter words are in nearly every run.
_LEAST_LETTERS = 3
# The longest words of a pattern rule out the most runs, and each further one is another pass over the index.
_MOST_WORDS = 4
_MOST_ALTERNATIVES = 8
_TOKEN = re.compile(
    r"""(?P<flags> \(\?[imsU-]*+\) )
      | (?P<plain> [^\\\[(){}|?*+.^$] | \\[^0-9A-Za-z] )
      | (?P<optional> [?*] | \{[0-9,]*+\} )
      | (?P<other> [()|+.^$] | \\[AbBdDnrsStwWz] | \[\^?+(?:[^\\\[\]]|\\[^Q])++\] )
      | (?P<unknown> . )""",
    re.VERBOSE | re.DOTALL,
)


def vocabulary_of(run: Run) -> bytes:
    """Return the distinct words of all the run's texts, in small letters, with a space between them."""
    return b" ".join(_words("\n".join(filter(None, (each.text for each in texts_of(run))))))


def required_words(pattern: str, *, literal: bool) -> list[list[bytes]]:
    """Return lists of words, such that a text which matches the pattern holds every word of at least one list.

    An empty list of words rules nothing out.
    """
    alternatives = [pattern] if literal else _required_text(pattern)
    if len(alternatives) > _MOST_ALTERNATIVES:
        return [[]]
    return [sorted(_words(text), key=len, reverse=True)[:_MOST_WORDS] for text in alternatives]


def may_match(vocabulary: bytes, alternatives: list[list[bytes]]) -> bool:
    """Return whether the vocabulary holds every word of one of the lists that `required_words` gave."""
    return any(all(word in vocabulary for word in words) for words in alternatives)


def _words(text: str) -> list[bytes]:
    distinct = dict.fromkeys(text.encode().translate(_TO_WORDS).split())
    # Line numbers would make up much of the index.
    return [word for word in distinct if len(word) >= _LEAST_LETTERS and not word.isdigit()]


def _required_text(pattern: str) -> list[str]:
    """Return, for each alternative of a regular expression, the plain text in it, with spaces for all the rest.

    Groups are passed over, since they may be optional. Rarer syntax gives up on the whole pattern.
    """
    alternatives, depth = [""], 0
    for token in _TOKEN.finditer(pattern):
        text = token.group()
        if token.lastgroup == "unknown":
            return [""]
        if token.lastgroup == "flags":
            continue
        depth += {"(": 1, ")": -1}.get(text, 0)
        if depth:
            alternatives[-1] += " "
        elif text == "|":
            alternatives.append("")
        elif token.lastgroup == "optional":
            alternatives[-1] = alternatives[-1][:-1] + " "
        else:
            alternatives[-1] += text[-1] if token.lastgroup == "plain" else " "
    return alternatives
