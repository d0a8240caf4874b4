"""Cut here-documents out of a script: the bash grammar misreads several of their forms and takes text for commands."""

import re

_PLACEHOLDER = "/heredoc/"
# Quoted text and comments are matched only to be skipped: `<<` inside them opens nothing.
_TOKEN = re.compile(
    r"""\\.|\$'(?:[^'\\]|\\.)*+'?|'[^']*+'?|"(?!\$\(cat\ <<)(?:[^"\\]|\\.)*+"?|(?<!\S)\#[^\n]*|<<<|\$?\(\([^\n)]*
    |(?P<substitution>"\$\()|(?P<newline>\n)
    |<<(?P<tabs>-?)[ \t]*+(?P<word>'[^'\n]+'|"[^"\n]+"|\\?[\w.!-]+)""",
    re.VERBOSE | re.DOTALL,
)
_SUBSTITUTION_END = re.compile(r'\s*\)"')


def cut_heredocs(script: str) -> tuple[str, dict[str, str]]:
    """The script with each here-document turned into `< NAME`, and the text that each name stands for."""
    if "<<" not in script:
        return script, {}
    kept: list[str] = []
    bodies: dict[str, str] = {}
    waiting: list[re.Match[str]] = []
    position = 0
    while token := _TOKEN.search(script, position):
        kept.append(script[position : token.start()])
        position = token.end()
        if token["word"]:
            kept.append(f"< {_PLACEHOLDER}{len(bodies) + len(waiting)} ")
            waiting.append(token)
            continue
        kept.append(token[0])
        if token["newline"] and waiting:
            for opener in waiting:
                bodies[f"{_PLACEHOLDER}{len(bodies)}"], position = _body(script, position, opener)
            waiting.clear()
            if closer := _SUBSTITUTION_END.match(script, position):
                kept.append(closer[0])
                position = closer.end()
    return "".join(kept) + script[position:], bodies


def _body(script: str, start: int, opener: re.Match[str]) -> tuple[str, int]:
    """A here-document's text, and where the script goes on."""
    delimiter = opener["word"].strip("'\"\\")
    position = start
    while position < len(script):
        end = script.find("\n", position)
        end = len(script) if end < 0 else end
        line = script[position:end].removesuffix("\r")
        if (line.lstrip("\t") if opener["tabs"] else line) == delimiter:
            return script[start:position], min(end + 1, len(script))
        position = end + 1
    return script[start:], len(script)
