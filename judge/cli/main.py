"""Find the command and run it. Only that command's module is imported, so `judge --help` is instant."""

import argparse
import atexit
import gc
import importlib
import io
import sys
from collections.abc import Sequence

from judge import __version__
from judge.errors import JudgeError

# As a shell reports SIGINT and SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141

COMMANDS = {
    "score": "read, measure, judge and store runs; print a table by system",
    "show": "one run's behavioural profile: timeline, patch against gold, verdicts",
    "profile": "each system's profile, on the tasks that they share",
    "compare": "two systems, paired by task",
    "grep": "search the stored runs: words, commands, output, patches, verdicts",
    "ask": "put a yes-or-no question to the stored runs",
    "audit": "judges against people, and people against each other",
    "labels": "bring labels into a study, take them out, or remove them",
    "probe": "test a judge with planted faults; needs no labels",
    "report": "write the study as offline HTML",
    "serve": "run the HTTP API and its pages",
    "export": "write the study as a flat table, or its runs as chat messages",
    "study": "list, rename or remove systems",
    "cache": "look after the verdict cache",
    "batch": "judge through OpenAI Batch files",
    "rubrics": "list and check rubrics",
    "demo": "score the staged example runs and show a profile",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command that the arguments name, and return its exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    name = _parser().parse_args(arguments[:1] or ["--help"]).command
    from judge.child_process import ALLOCATIONS_BETWEEN_COLLECTIONS

    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    # Python would otherwise spend a tenth of a second at its exit on freeing every module.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Files get UTF-8 in any locale. On a terminal, "?" for a mark that it lacks would read as an unclear check.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        importlib.import_module(f"judge.cli.commands.{name}").app(arguments[1:], prog_name=f"judge {name}")
    except SystemExit as stop:
        # Typer and rich answer a closed pipe with 1, which here means that the command finished.
        return _PIPE_CLOSED if isinstance(stop.__context__, BrokenPipeError) else int(stop.code or 0)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (JudgeError, OSError) as error:
        from judge.cli.render.terminal import say

        say(f"error: {error}", style="red")
        return 2
    except Exception as error:  # Python's own status for a crash is 1, too.
        sys.__excepthook__(type(error), error, error.__traceback__)
        return 2
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="judge",
        description="Review finished runs of coding agents.\n\ncommands:\n"
        + "\n".join(f"  {name:9}{summary}" for name, summary in COMMANDS.items()),
        epilog="`judge COMMAND --help` lists a command's options. To begin: judge demo",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"judge {__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of the commands above")
    return parser
