"""Which of the commits that a log names are later than the task's."""

import re

from judge.process.output.text import output_lines
from judge.records import Run, Step
from judge.screening import ScreenedPattern

_HASH = re.compile(r"\b[0-9a-f]{7,40}\b")
_LISTED = re.compile(r"[*|/\\ ]*+(?:(?:dangling |unreachable )?commit )?\^?([0-9a-f]{7,40})\b")
_BRANCHES = re.compile(r" \((?:HEAD -> )?([^()]++)\)")
_COMMITTED = re.compile(r"\[[^\]]* ([0-9a-f]{7,40})\] ")
_LISTS_COMMITS = ScreenedPattern(r"\bgit .{0,100}\b(?:log|rev-list|rev-parse|reflog|fsck|blame|commit)\b")
_SOUGHT = re.compile(r"""grep[= ](?:-\w{1,9} ){0,3}(?:"([^"]{1,200})"|'([^']{1,200})'|([\w-]++))""")
# Git shortens a hash to no fewer digits than this.
_DIGITS = 7


class Commits:
    """The commits that git has listed so far, and their branches, each as later than the task's or not."""

    def __init__(self, run: Run) -> None:
        self._base = (run.task.base_commit or "")[:_DIGITS]
        self._is_later: dict[str, bool] = {self._base: False}
        # The message of each commit that the agent made, by its hash.
        self._own: dict[str, str] = {}

    def note(self, step: Step, *, other_history: bool) -> None:
        """Record the commits that a step lists. `other_history` says that it looked beyond the base commit.

        A log runs from new to old, so from the base commit on it lists the past. So does any log of the current branch.
        """
        if step.call is None or step.call.kind != "shell" or not _LISTS_COMMITS.search(step.call.text):
            return
        for line in output_lines(step.output or ""):
            if own := _COMMITTED.match(line):
                self._is_later[own[1][:_DIGITS]] = False
                self._own[own[1][:_DIGITS]] = line[own.end() :]
            elif listed := _LISTED.match(line):
                commit = listed[1][:_DIGITS]
                other_history &= "(HEAD" not in line and commit != self._base
                # A log of a later commit lists more of them, but one that the current branch holds is never later.
                self._is_later[commit] = other_history and self._is_later.get(commit, True)
                if branches := _BRANCHES.match(line, listed.end()):
                    self._is_later.update(
                        dict.fromkeys(branches[1].replace("tag: ", "").split(", "), self._is_later[commit])
                    )

    def names_own(self, script: str) -> bool:
        """Return whether a script searches for one of the agent's own commits, by its hash or its whole message."""
        sought = {term for found in _SOUGHT.findall(script) if (term := "".join(found))}
        return bool(sought) and all(term[:_DIGITS] in self._own or term in self._own.values() for term in sought)

    def is_later(self, command: str) -> bool | None:
        """Return whether a command names a later commit, or None if nothing shows where its commits lie."""
        # `A..B` shows what B has and A lacks.
        revisions = [word.rpartition("..")[2].partition(":")[0] for word in command.partition(" -- ")[0].split()[2:]]
        known = [self._is_later.get(found[0][:_DIGITS]) for word in revisions if (found := _HASH.match(word))]
        known += [self._is_later[word] for word in revisions if word in self._is_later and word != "HEAD"]
        if any(known):
            return True
        return False if known and None not in known else None
