"""The lines of printed source code that open a function or a class. No parser is used, since excerpts are partial."""

from collections.abc import Iterable

from judge.process.output.text import Pattern, any_of

# Each is matched at the start of a line of code. Its group is the name.
DEFINITIONS = (
    Pattern("python, ruby", r"(?:async )?(?:def|class|module) (?:self\.)?(\w++)", "def total(prices):"),
    Pattern("go", r"(?:func (?:\([^)]*+\) )?|type )(\w++)", "func (c *Cart) total() int {"),
    Pattern("rust", r"(?:pub\S*+ )?(?:async |unsafe |const )?(?:fn|struct|enum|trait) (\w++)", "pub fn total() {"),
    Pattern(
        "javascript, php, kotlin, java",
        r"(?>(?:(?:export|default|async|public|protected|private|static|final|abstract|override) ){0,4})"
        r"(?:function|fun|class|interface) (\w++)",
        "export async function total(prices) {",
    ),
    Pattern(
        "java, c#, c", r"(?:public|protected|private|static)\b[^=(;]{0,200}?\b(\w++) ?\(", "public int total(int n) {"
    ),
)
_DEFINITION = any_of(DEFINITIONS)


def defined_names(lines: Iterable[str]) -> dict[int, str]:
    """Return the names that these lines define, by line index. The lines must have no indentation or numbers."""
    matches = enumerate(map(_DEFINITION.match, lines))
    return {index: match[match.lastindex or 0] for index, match in matches if match}
