"""A PowerShell or cmd script as the pipelines of POSIX commands that do the same to files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from judge.process.cmdlets import COMPUTED, as_posix
from judge.process.shell import MAX_DEPTH, UNREAD, Command, Pipeline, parse_script
from judge.records import Shell

MAX_TOKENS = 20_000
MAX_VARIABLE_CHARS = 100_000
_TOKENS = {
    "powershell": re.compile(
        r"""(?P<space>[^\S\n]++|`\r?\n|<\#.*?(?:\#>|\Z)|\#[^\n]*+)
        |@(?P<quote>['"])[ \t]*+\r?\n(?P<block>.*?)(?:\r?\n(?P=quote)@|\Z)
        |'(?P<literal>(?>(?:[^']|'')*))'?|"(?P<string>(?>(?:[^"`]|`.|"")*))"?
        |(?P<redirect>[\d*]?>>?(?:&\d)?)|(?P<open>[$@]?[({])|(?P<close>[)}])|(?P<joiner>&&|\|\||[|;\n])|(?P<comma>[,&])
        |(?P<variable>\$[\w:]++)[ \t]*+\+?=|(?P<word>(?>(?:\$\{\w++\}|`.|[^\s'"(){}|;,&>])+))""",
        re.VERBOSE | re.DOTALL,
    ),
    "cmd": re.compile(
        r"""(?P<space>[^\S\n]++|\^\r?\n)|"(?P<literal>[^"\n]*+)"?
        |(?P<redirect>\d?>>?(?:&\d)?)|(?P<joiner>&&|\|\||[|&\n])|(?P<word>(?>(?:\^.|[^\s"|&>])+))""",
        re.VERBOSE,
    ),
}
_VARIABLE = re.compile(r"\$\{?([\w:]++)\}?")
_ESCAPE = re.compile(r'`(.)|"(")', re.DOTALL)
_ESCAPED = {"n": "\n", "r": "", "t": "\t"}


# Agents repeat their commands, and the findings look at them again.
@lru_cache(maxsize=128)
def parse_in(shell: Shell, script: str) -> list[Pipeline]:
    """Parse a script in any shell's language. Pipelines in brackets come before the one around them. Nothing is run.

    Callers share the result, and must not change it.
    """
    if shell == "posix":
        return parse_script(script)
    parser = _Parser(_TOKENS[shell].finditer(script), shell)
    parser.block(0)
    if next(parser.tokens, None) and parser.tokens_read >= MAX_TOKENS:
        parser.pipelines.append(Pipeline([Command([UNREAD])]))
    return parser.pipelines


@dataclass
class _Statement:
    """The pipeline that is being read."""

    commands: list[Command] = field(default_factory=list)
    current: Command = field(default_factory=lambda: Command([]))
    # It opens with a string, which PowerShell prints, where the name of a program would be.
    is_text: bool = False
    is_called: bool = False
    # The redirection whose target comes next, and the variable that takes the result.
    redirect: str = ""
    variable: str = ""


@dataclass
class _Parser:
    tokens: Iterator[re.Match[str]]
    shell: Shell
    pipelines: list[Pipeline] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    tokens_read: int = 0

    def block(self, depth: int) -> list[str]:
        """Read statements up to a closing bracket. Return the words of the last, which may be a method's arguments."""
        statement, touches_word = _Statement(), False
        while self.tokens_read < MAX_TOKENS and (token := next(self.tokens, None)) and token.lastgroup != "close":
            self.tokens_read += 1
            match token.lastgroup:
                case "joiner" if token[0] == "|":
                    self._end_command(statement)
                case "joiner" if statement.current.words or not statement.commands:
                    self._end_statement(statement, token[0] if token[0] in ("&&", "||") else ";")
                    statement = _Statement()
                case "redirect":
                    statement.redirect = "" if "&" in token[0] else token[0]
                case "variable":
                    statement.variable = token["variable"][1:].lower()
                case "comma":
                    statement.is_called |= token[0] == "&"
                case "open" if depth < MAX_DEPTH:
                    inner = self.block(depth + 1)
                    is_method = touches_word and "::" in "".join(statement.current.words[-1:])
                    statement.current.words += inner if is_method else [COMPUTED]
                case "block" | "literal" | "string" | "word":
                    self._add_word(statement, token, touches_word)
            touches_word = token.lastgroup in ("literal", "string", "word")
        words = statement.current.words
        self._end_statement(statement, ";")
        return words

    def _add_word(self, statement: _Statement, token: re.Match[str], touches_word: bool) -> None:
        command, text = statement.current, self._text(token)
        if statement.redirect:
            if not statement.redirect[0].isdigit() or statement.redirect[0] == "1":
                command.stdout_path, command.appends = text, statement.redirect.endswith(">>")
            statement.redirect = ""
        elif touches_word and command.words:
            command.words[-1] += text
        else:
            if not command.words and self.shell == "powershell" and not statement.is_called:
                statement.is_text = token.lastgroup != "word" or token[0].startswith("$")
            command.words.append(text)

    def _text(self, token: re.Match[str]) -> str:
        """Return a word or a string without its quotes and escapes, and with known variables expanded."""
        text = token[token.lastgroup or 0]
        if self.shell == "cmd":
            return text.replace("^", "") if token.lastgroup == "word" else text
        if token.lastgroup == "literal":
            return text.replace("''", "'")
        if token.lastgroup == "block":
            return f"{text}\n"
        text = _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1] or escape[2]), text)
        expanded = _VARIABLE.sub(lambda use: self.variables.get(use[1].lower(), use[0]), text, count=8)
        return expanded[:MAX_VARIABLE_CHARS]

    def _end_command(self, statement: _Statement) -> None:
        command = statement.current
        if statement.is_text:
            is_known = len(command.words) == 1 and not command.words[0].startswith("$")
            command.words, command.stdin = (["cat"], command.words[0]) if is_known else ([COMPUTED], None)
        if command.words:
            statement.commands.append(as_posix(command, self.shell))
        statement.current, statement.is_text, statement.is_called = Command([]), False, False

    def _end_statement(self, statement: _Statement, then: str) -> None:
        self._end_command(statement)
        commands = statement.commands
        if statement.variable:
            self.variables.pop(statement.variable, None)
            if len(commands) == 1 and commands[0].words == ["cat"] and commands[0].stdin is not None:
                self.variables[statement.variable] = commands[0].stdin
                return
        if commands:
            self.pipelines.append(Pipeline(commands, then))
