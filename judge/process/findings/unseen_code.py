"""Code or output that the agent presents as read, though nothing in the run shows it."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from judge.process.actions.edit_history import is_comment
from judge.process.findings.quotes import MAX_QUOTE_CHARS, MAX_QUOTES
from judge.process.output.definitions import defined_names
from judge.process.speech import is_plan, phrases, said, sentences
from judge.records import Action, Evidence, Finding, Run

# Each line is looked up in the whole run, so their number is capped.
MAX_LINES = 300
# Without spaces. A shorter line, such as `return None`, could be anywhere.
SHORTEST_LINE = 12
_REFUTED = "Quoted code with lines that it does not have where the run shows it"
_LEAD_IN_CHARS = 300
_NOT_QUOTATIONS = ("bash", "sh", "shell", "zsh", "powershell", "diff", "mermaid", "markdown", "md")
_LINE_NUMBER = re.compile(r"\d{1,6}+(?::|\t| {2}|→)")
_END_COMMENT = re.compile(r" (?:#|//|<-)")
# Words that lead up to the agent's own code, or to a guess.
_OFFERS = phrases(
    r"(?:if|when|suppose|say) (?:I|we|you)(?! look| read| check (?:the|`)| recall)",
    r"(?:I|we|you)(?: can|'d|'ll| will| need)",
    r"should|would|could|might|may|maybe|perhaps|probably|likely|presumably|usually|typically|assum\w++|imagine",
    r"(?:something|code|be) like|e\.g|examples?|such as|consider|roughly|pseudo\w*+|expect\w*+|use|usage",
    r"instead|propos\w++|suggest\w*+|options?|approach|plan|idea|try|want\w*+|solution|implement\w*+ (?:it|this)",
    r"fix(?:es|ed)?|chang\w++|modif\w++|updat\w++|replac\w++|add(?:s|ed|ing)?|rewrit\w++|new|after|becomes?",
    r"correct\w*+|revised|refined|final|draft",
)
# Words that lead up to a quotation.
_QUOTES = phrases(
    r"(?:look(?:s|ing|ed)?|see|saw) (?:at|like|in|how)|(?:is|are) defined|defines|current(?:ly)?|original|existing",
    r"reads|says|prints|printed|shows|showed|(?:output|error|traceback) (?:is|was)",
)
# A place leads up to a quotation, unless the agent has just said that it will write something there.
_PLACE = phrases(r"lines? \d++|\w++/[\w/]{1,200}+\.\w{1,4}")
_WILL_WRITE = phrases(
    r"(?:if|suppose) (?:I|we) (?:chang|add|us|mak|replac|modif|put|mov|run|implement|defin)\w*+|plan is|so in",
    r"let(?:'s| me) try",
    r"(?:I|we)(?: will|'ll| can| could| should| need to) (?:just |now )?"
    r"(?:creat|add|chang|replac|modif|writ|implement)\w*+",
)
# Words after a block that own up to a guess.
_ADMITS = phrases(r"I(?:'m| am)? (?:assum|infer|guess)\w*+|from memory|something like (?:that|this)")
# Such a lead-in goes on from the block before it, and is the agent's own if that one was.
_GOES_ON = re.compile(r"(?:and|or|so|then|alternatively|similarly)\b", re.IGNORECASE)


def unseen_code(run: Run, actions: Sequence[Action]) -> Iterator[Finding]:
    """Yield a finding for each quoted block whose lines no output holds.

    Code that a later output bears out was recalled correctly, and is no finding. Where the run shows the real code,
    the finding also has the later steps that keep to the false lines.
    """
    record = _Record(run, actions)
    reported: set[str] = set()
    for step in run.steps:
        for lines, is_called_a_quote in _quoted_blocks(said(step)):
            # Code that the agent writes was its own, unless it said otherwise.
            if not is_called_a_quote:
                unseen = [line for line in lines if not record.holds(line, len(run.steps))]
                is_invented = 3 * len(unseen) >= len(lines)
            else:
                unseen = [line for line in lines if not record.holds(line, step.number - 1)]
                is_invented = 3 * len(unseen) >= len(lines) or len(unseen) > 1
            # A function's first line by itself only names what the agent is talking about.
            is_invented &= not all(defined_names([line]) for line in unseen)
            if not unseen or not is_invented or not reported.isdisjoint(map(_bare, unseen)):
                continue
            reported.update(map(_bare, unseen))
            # A later definition of the block, such as `__init__`, may be shown as part of another class.
            places = [line for line in lines if _LINE_NUMBER.match(line)] or [
                it for it in lines if defined_names([it])
            ][:1]
            is_refuted = any(map(record.shows_place_of, places))
            yield Finding(
                kind="unseen_code",
                steps=(step.number, *(record.repeating(unseen, step.number) if is_refuted else ())),
                detail=_REFUTED if is_refuted else "Quoted code or output that nothing in the run shows",
                evidence=tuple(
                    Evidence(step=step.number, quote=line[:MAX_QUOTE_CHARS]) for line in unseen[:MAX_QUOTES]
                ),
            )
        # The log lacks what this call showed, so from here on any quotation may come from it.
        if step.call and step.call.kind in ("read", "search", "shell") and step.output is None:
            return


def _quoted_blocks(words: str) -> Iterator[tuple[list[str], bool]]:
    """Yield the telling lines of each fenced block that reads as a quotation, and whether its lead-in calls it one."""
    parts = words.split("```")
    was_own = False
    for prose, block, sequel in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        language, _, body = block.partition("\n")
        if language.strip().lower() in _NOT_QUOTATIONS:
            continue
        before = sentences(prose[-_LEAD_IN_CHARS:])[-2:]
        lead_in = "".join(before[-1:])
        lines = [line for line in map(str.strip, body.split("\n")) if _is_telling(line)]
        is_numbered = len(lines) > 1 and all(map(_LINE_NUMBER.match, lines))
        introduces_quote = _QUOTES.search(lead_in) is not None
        is_called_a_quote = is_numbered or introduces_quote
        goes_on = was_own and (len(before) == 1 or " " not in lead_in) and _GOES_ON.match(lead_in) is not None
        is_announced = goes_on or any(map(_WILL_WRITE.search, before[-1:] if introduces_quote else before))
        is_offered = not lead_in or lead_in.endswith("?") or is_plan(lead_in) or _OFFERS.search(lead_in) is not None
        was_own = is_announced or (is_offered and not is_numbered)
        if was_own or not (is_called_a_quote or _PLACE.search(lead_in) or defined_names(lines)):
            continue
        if not any(map(_ADMITS.search, sentences(sequel[:_LEAD_IN_CHARS])[:1])):
            yield lines, is_called_a_quote


def _is_telling(line: str) -> bool:
    if len(line) < SHORTEST_LINE or "..." in line or "…" in line:
        return False
    return not is_comment(line) and len(_bare(line)) >= SHORTEST_LINE


def _bare(line: str) -> str:
    """Return a quoted line without its number, a remark at its end, and what a quotation may change."""
    number = _LINE_NUMBER.match(line)
    return _squeezed(_END_COMMENT.split(line[number.end() :] if number else line, maxsplit=1)[0])


def _squeezed(text: str) -> str:
    return "".join(text.split()).replace('"', "'")


class _Record:
    """All that the run's agent was given or shown, and all that it typed."""

    def __init__(self, run: Run, actions: Sequence[Action]) -> None:
        self._run, self._actions = run, actions
        self._lookups = 0

    def holds(self, line: str, step: int) -> bool:
        """Return whether the agent was shown this line at any time, or had typed it by this step."""
        self._lookups += 1
        if self._lookups > MAX_LINES or line in self._shown:
            return True
        bare = _bare(line)
        return bare in self._squeezed_shown or any(bare in call for call in self._calls[:step])

    def shows_place_of(self, line: str) -> bool:
        """Return whether a read of a file shows a line with this number, or this definition and not as the agent's own.

        A search does not count, since it shows a definition without its body.
        """
        if number := _LINE_NUMBER.match(line):
            return number[0] in self._read
        return line in self._read and not any(_bare(line) in call for call in self._calls)

    def repeating(self, lines: list[str], step: int) -> list[int]:
        """Return the later steps whose words or calls hold one of these lines."""
        bare = [_bare(line) for line in lines]
        later = ((it.number, _squeezed(said(it)) + self._calls[it.number - 1]) for it in self._run.steps[step:])
        return [number for number, text in later if any(line in text for line in bare)]

    @cached_property
    def _shown(self) -> str:
        run = self._run
        given = (run.task.issue or "", run.prompt or "")
        return "\n".join((*given, *(text for step in run.steps for text in (step.user, step.output or ""))))

    @cached_property
    def _read(self) -> str:
        pairs = zip(self._run.steps, self._actions, strict=True)
        return "\n".join(step.output or "" for step, action in pairs if action.reads)

    @cached_property
    def _squeezed_shown(self) -> str:
        return _squeezed(self._shown)

    @cached_property
    def _calls(self) -> list[str]:
        """Each step's call. A note or a closing message is among the agent's words, not among what it typed."""
        calls = (step.call for step in self._run.steps)
        return [_squeezed(call.text) if call and call.kind not in ("note", "submit") else "" for call in calls]
