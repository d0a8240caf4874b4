"""The one line of an output that best says what went wrong."""

from judge.process.output.error_lines import is_error_line
from judge.process.output.text import plain

_TRACEBACK = "Traceback (most recent call last):"
# Errors are near the start of an output, as a compiler's are, or near its end.
_LINES_AT_EACH_END = 60


def main_error_line(output: str, *, failed: bool) -> str | None:
    """Return the exception that ends the last Python traceback or, if the command `failed`, its first error line."""
    _, traceback, frames = output.rpartition(_TRACEBACK)
    if traceback:
        unindented = (line for line in map(plain, frames.split("\n")) if line[:1].strip())
        if exception := next(unindented, None):
            return exception.strip()
    if not failed:
        return None
    lines = output.split("\n")
    ends = lines[:_LINES_AT_EACH_END] + lines[_LINES_AT_EACH_END:][-_LINES_AT_EACH_END:]
    errors = [plain(line).strip() for line in ends if is_error_line(line) and _TRACEBACK not in line]
    # A test runner marks each failure before it gives the cause of any.
    return next((line for line in errors if "Error" in line or "error" in line), errors[0] if errors else None)
