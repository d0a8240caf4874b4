"""The lines of an output that report an error, and those that belong to a stack trace."""

import re
from functools import lru_cache

from judge.process.output.missing_names import names_something_missing
from judge.process.output.result_lines import FAILURES, LineMeaning, meaning_of
from judge.process.output.text import MAX_LINE_CHARS, Pattern, any_of, plain

# Errors that do not say how a check ended. Each is matched at the start of a line.
ERROR_LINES = (
    Pattern("many", r"[\w.]*(?:Error|Exception)(?::|$)", "Error: the cart is empty"),
    Pattern("many", r"(?:FAIL(?:ED|URE)?|ERROR|fatal|error|panic)\b:?\s*+\S", "fatal: not a git repository"),
    Pattern("maven", r"\[ERROR\] \S", "[ERROR] Re-run Maven with -X"),
    Pattern("pytest", r"E {2,}+\S", "E    +  where 3 = total()"),
    Pattern("shell", r".*: (?:error\b|No such file|command not found)", "rm: old.py: No such file or directory"),
)
STACK_FRAMES = (
    Pattern("python", r'File "[^"]*+", line \d', 'File "shop/cart.py", line 3, in total'),
    Pattern("java, node, dotnet", r"at (?:async |new )?[\w.$/<>`\[\]]++ ?\(", "at shop.Cart.total(Cart.java:3)"),
    Pattern("node, rust", r"at \S+:\d++:\d++$", "at /app/cart.js:3:5"),
    Pattern("ruby", r"from \S+:\d++:in ", "from cart.rb:3:in `total'"),
    Pattern("go", r"\S+\.go:\d++ \+0x", "/app/cart.go:3 +0x1d"),
    Pattern("php, gdb", r"#\d++ ++(?:0x|\S+\(\d++\): )", "#0 /app/Cart.php(3): total()"),
)
# Its group is the frame's file, which is in angle brackets for code that came from no file.
PYTHON_FRAME = re.compile(r'^ {0,4}File "([^"\n]++)", line \d', re.MULTILINE)
_ERROR_LINE, _STACK_FRAME = any_of(ERROR_LINES), any_of(STACK_FRAMES)
_WENT_WRONG = (*FAILURES, LineMeaning.CRASH, LineMeaning.NOT_STARTED, LineMeaning.NO_TESTS)


# Each view of a run asks about the same lines, and so does each rerun of a check.
@lru_cache(maxsize=1024)
def is_error_line(line: str) -> bool:
    """Return whether a line of output reports an error. That holds for every line that fails a check."""
    text = plain(line.strip()[:MAX_LINE_CHARS])
    return bool(_ERROR_LINE.match(text)) or meaning_of(text) in _WENT_WRONG or names_something_missing(text)


def is_stack_frame(line: str) -> bool:
    """Return whether a line names one call of a stack trace."""
    return _STACK_FRAME.match(line.strip()[:MAX_LINE_CHARS]) is not None
