"""A shell script as a flat list of pipelines, in the order that they are written."""

import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_PLACEHOLDER = "/heredoc/"
# Quoted text and comments are matched only to be skipped: `<<` inside them opens nothing.
_TOKEN = re.compile(
    r"""\\.|\$'(?>(?:[^'\\]|\\.)*)'?|'[^']*+'?|"(?!\$\(cat\ <<)(?>(?:[^"\\]|\\.)*)"?|(?<!\S)\#[^\n]*|<<<|\$?\(\([^\n)]*
    |(?P<substitution>"\$\()|(?P<newline>\n)
    |<<(?P<tabs>-?)[ \t]*+(?P<word>'[^'\n]+'|"[^"\n]+"|\\?[\w.!-]+)""",
    re.VERBOSE | re.DOTALL,
)
_SUBSTITUTION_END = re.compile(r'\s*\)"')
# The parser runs in this process, so what it is given is capped. Here-documents do not count.
MAX_SCRIPT_CHARS = 50_000
MAX_OPERATORS = 1_000
MAX_DEPTH = 100
MAX_LOOP_VALUES = 12
# The last command of a script that was cut at a limit. It stands for all that was left out.
UNREAD = "$unread"
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_ESCAPES = {"word": re.compile(r"\\(.)", re.DOTALL), "string": re.compile(r'\\([$`"\\])')}
_QUOTED_OR_OPERATOR = re.compile(r"""\\.|'[^']*+'|"(?>(?:[^"\\$`]|\\.|\$(?!\())*)"|(?P<operator>[|(){<>])""", re.DOTALL)
# A word with none of these is read just as it is written.
_NOT_LITERAL = re.compile(r"""['"\\$`(\s]""")
_JOINERS = {"&&", "||", "&"}
# All threads share one parser, since making one costs as much as parsing a command.
_PARSING = threading.Lock()


def cut_heredocs(script: str) -> tuple[str, dict[str, str]]:
    """Return the script with each here-document turned into `< NAME`, and the text behind each name."""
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
    """Return a here-document's text, and the position at which the script goes on."""
    delimiter = opener["word"].strip("'\"\\")
    position = start
    while position < len(script) and (found := script.find(delimiter, position)) >= 0:
        position = script.rfind("\n", 0, found) + 1
        end = script.find("\n", found)
        end = len(script) if end < 0 else end
        line = script[position:end].removesuffix("\r")
        if (line.lstrip("\t") if opener["tabs"] else line) == delimiter:
            return script[start:position], min(end + 1, len(script))
        position = end + 1
    return script[start:], len(script)


@dataclass
class Command:
    """One simple command: its words, unquoted and with known variables expanded, and its redirections.

    Only a parser changes a command, while it builds it. After that, its readers share it.
    """

    words: list[str]
    # Text given to it in the script itself, or the file that it reads as input.
    stdin: str | None = None
    stdin_path: str | None = None
    stdout_path: str | None = None
    appends: bool = False

    @cached_property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2] if self.words else ""

    @cached_property
    def arguments(self) -> list[str]:
        return self.words[1:]


@dataclass
class Pipeline:
    """Commands joined by `|`."""

    commands: list[Command]
    # What joins it to the next pipeline: `&&`, `||`, `&` or `;`.
    then: str = ";"
    # The subshells that it is in, outermost first. A `cd` lasts until its subshell ends.
    subshells: tuple[int, ...] = ()


def parse_script(script: str) -> list[Pipeline]:
    """Parse a shell script into its pipelines, in written order. Nothing is run."""
    text, heredocs = cut_heredocs(script)
    capped = _capped(text)
    with _PARSING:
        tree = _parser().parse(capped.encode() + b"\n")
    walker = _Walker(heredocs)
    walker.visit(tree.root_node, 0)
    if len(capped) < len(text):
        walker.pipelines.append(Pipeline([Command([UNREAD])]))
    return walker.pipelines


def _capped(text: str) -> str:
    """Cut a script to the limits on length and operators.

    The parser's time grows with the square of a long run of unquoted pipes, brackets or redirections.
    """
    if len(text) <= MAX_OPERATORS:
        return text
    text = text[:MAX_SCRIPT_CHARS]
    operators = (found for found in _QUOTED_OR_OPERATOR.finditer(text) if found.lastgroup)
    beyond = next(islice(operators, MAX_OPERATORS, None), None)
    return text[: beyond.start()] if beyond else text


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def _source(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


@dataclass
class _Walker:
    heredocs: dict[str, str]
    pipelines: list[Pipeline] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    subshells: tuple[int, ...] = ()
    piped: bool = False
    in_loop: bool = False

    def visit(self, node: Node, depth: int) -> None:
        if depth > MAX_DEPTH:
            return
        match node.type:
            case "command":
                self._command(node, depth)
            case "file_redirect" | "herestring_redirect":
                self._redirect(node)
            case "variable_assignment":
                self._assign(node, depth)
            case "for_statement" if not self.in_loop:
                self._loop(node, depth)
            case "subshell" | "command_substitution" | "process_substitution":
                self._subshell(node, depth)
            case "function_definition" | "comment":
                pass
            case _:
                self._children(node, depth)

    def _children(self, node: Node, depth: int) -> None:
        if node.type == "redirected_statement" and node.child_by_field_name("body") is None:
            self._add(Command([]))
        for child in _flattened(node):
            if child.type in ("|", "|&"):
                self.piped = bool(self.pipelines)
            elif child.type in _JOINERS and self.pipelines:
                self.pipelines[-1].then = child.type
            elif child.is_named:
                self.visit(child, depth + 1)

    def _subshell(self, node: Node, depth: int) -> None:
        outer = self.subshells
        self.subshells = (*outer, node.start_byte)
        self._children(node, depth)
        self.subshells = outer

    def _add(self, command: Command) -> None:
        if self.piped:
            self.pipelines[-1].commands.append(command)
        else:
            self.pipelines.append(Pipeline([command], subshells=self.subshells))
        self.piped = False

    def _command(self, node: Node, depth: int) -> None:
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        words = list(map(_source, parts))
        if _NOT_LITERAL.search("".join(words)):
            for part, text in zip(parts, words, strict=True):
                if not self.piped and "(" in text:
                    self.visit(part, depth + 1)
            words = [self._word(part) if _NOT_LITERAL.search(it) else it for part, it in zip(parts, words, strict=True)]
        self._add(Command(words))
        for redirect in node.children_by_field_name("redirect"):
            self._redirect(redirect)

    def _redirect(self, node: Node) -> None:
        """Apply a redirect to the last command, as bash does. The grammar attaches it to the whole list."""
        targets = [self._word(child) for child in node.named_children if child.type != "file_descriptor"]
        if not self.pipelines or not targets:
            return
        command = self.pipelines[-1].commands[-1]
        operator = "".join(
            _source(part) for part in node.children if part.type == "file_descriptor" or not part.is_named
        )
        command.words += targets[1:]
        if operator == "<<<":
            command.stdin = targets[0]
        elif operator == "<" and targets[0] in self.heredocs:
            command.stdin = self.heredocs[targets[0]]
        elif operator == "<":
            command.stdin_path = targets[0]
        elif operator.lstrip("1&") in (">", ">>", ">|"):
            command.stdout_path, command.appends = targets[0], operator.endswith(">>")

    def _assign(self, node: Node, depth: int) -> None:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if name and value:
            self.visit(value, depth + 1)
            self.variables[_source(name)] = self._word(value)

    def _loop(self, node: Node, depth: int) -> None:
        name, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        if name is None or body is None:
            return
        self.in_loop = True
        for value in node.children_by_field_name("value")[:MAX_LOOP_VALUES] or [name]:
            self.visit(value, depth + 1)
            self.variables[_source(name)] = self._word(value)
            self.visit(body, depth + 1)
        self.in_loop = False

    def _word(self, node: Node) -> str:
        text = _source(node)
        match node.type:
            case "command_name" | "concatenation":
                return "".join(self._word(child) for child in node.children)[:MAX_SCRIPT_CHARS]
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return text[2:-1].replace("\\n", "\n").replace("\\'", "'")
            case "string":
                return _ESCAPES["string"].sub(r"\1", self._expand(text[1:-1]))
            case "simple_expansion" | "expansion":
                return self._expand(text)
        return _ESCAPES["word"].sub(r"\1", text) if "\\" in text else text

    def _expand(self, text: str) -> str:
        return _VARIABLE.sub(lambda use: self.variables.get(use[1], use[0]), text, count=8)[:MAX_SCRIPT_CHARS]


def _flattened(node: Node) -> Iterator[Node]:
    """Yield a node's children, with `a && b && c` as siblings. The grammar nests once for each operator."""
    stack = node.children[::-1]
    while stack:
        child = stack.pop()
        is_redirected = child.type == "redirected_statement" and child.child_by_field_name("body")
        if child.type in ("list", "pipeline") or is_redirected:
            stack += child.children[::-1]
        else:
            yield child
