"""`repetition`: the longest stretch of attempts that changed nothing, then scattered repeats. Never a run's length."""

from judge.judging.rules.ruling import CannotTell, Ruling, count, findings, quote_finding
from judge.records import Case

# Attempts in one stretch, as in the rubric's anchors.
MODERATE, HIGH, VERY_HIGH = 3, 4, 8


def rate_repetition(case: Case, high: int = HIGH) -> Ruling | CannotTell:
    stuck = findings(case, "failure_loop", "stuck_attempts")
    longest = max(stuck, key=lambda finding: len(finding.steps), default=None)
    if longest and len(longest.steps) >= MODERATE:
        attempts = len(longest.steps)
        level = "very_high" if attempts >= 2 * high else "high" if attempts >= high else "moderate"
        return Ruling(level, longest.detail, quote_finding(case.run, longest))
    repeats = stuck + findings(case, "repeated_read", "repeated_search", "repeated_command", "undone_edit")
    if not repeats:
        return Ruling("none", "No read, search or command was repeated with the same result, and no edit was undone.")
    evidence = [found for finding in repeats for found in quote_finding(case.run, finding)[:1]]
    return Ruling("moderate" if len(repeats) >= MODERATE else "low", f"{count(len(repeats), 'repeat')}.", evidence)
