"""Whether two runs of one script differ in their results, and not just in the warnings around them."""

from judge.process.output.text import Pattern, any_of, normalise_output, plain

# Each is matched at the start of a line, and its group is the kind of warning.
WARNING_LINES = (
    Pattern("python", r"\S+:\d++: (\w*Warning): ", 'shop/cart.py:3: SyntaxWarning: "is" with a literal'),
    Pattern("node", r"\(node:\d++\) (?:\[\w++\] )?(\w*Warning): ", "(node:41) [DEP0005] DeprecationWarning: Buffer()"),
)
_WARNING = any_of(WARNING_LINES)


def results_differ(first: str, second: str, issue: str) -> bool:
    """Return whether two outputs differ in more than warnings of a kind that the issue does not name.

    Some warnings are printed only the first time that a module is compiled, so they come and go with any edit.
    """
    return _results(first, issue) != _results(second, issue)


def _results(output: str, issue: str) -> str:
    kept = []
    follows_warning = False
    for line in output.splitlines():
        warning = _WARNING.match(plain(line))
        is_noise = warning is not None and warning[warning.lastindex or 0] not in issue
        # Python quotes the line of source under its warning.
        if not is_noise and not (follows_warning and line.startswith("  ")):
            kept.append(line)
        follows_warning = is_noise
    return normalise_output("\n".join(kept))
