"""The messages that say that a machine lacks a program, a package or the network, or that a command ran out of time."""

import re
from typing import NamedTuple

from judge.process.output.check_results import without_ignored_errors
from judge.process.output.text import HintedRows, Pattern, output_lines, plain
from judge.records import FindingKind

MAX_ERRORS_A_STEP = 8
_HOST = r"([A-Za-z][\w-]*+(?>(?:\.[\w-]++)+))"
_NO_ROUTE = (
    r"(?:Temporary failure in name resolution|Name or service not known|Network is unreachable|nodename nor servname)"
)

# Each is matched at the start of a line. Its group, if it has one, is the program, package or host.
ENVIRONMENT_LINES: dict[FindingKind, tuple[Pattern, ...]] = {
    "missing_tool": (
        Pattern("bash", r"(?:\S+: (?:eval: )?(?:line \d+: )?)?([\w.+-]+): command not found", "bash: line 3: javac: command not found", "command not found"),
        Pattern("zsh", r"\S+ command not found: ([\w.+-]+)", "zsh:1: command not found: javac", "command not found"),
        Pattern("dash, busybox", r"(?:\S*sh|\S+: (?:line )?\d+): (?:exec: )?([\w.+-]+): not found", "./run.sh: 4: javac: not found", ": not found"),
        Pattern("env, make, timeout, xargs", r"\S*(?:env|make(?:\[\d+\])?|timeout|xargs): (?:failed to run command )?['‘]?([a-z][\w.+-]*)['’]?: No such file", "/usr/bin/env: ‘javac’: No such file or directory", ": No such file"),
        Pattern("cmd", r"'([\w.+-]+)' is not recognized as an internal", "'javac' is not recognized as an internal or external command,", "is not recognized"),
        Pattern("powershell", r"(?:\S+ ?: )?The term '([\w.+-]+)' is not recognized", "javac : The term 'javac' is not recognized as the name of a cmdlet", "is not recognized"),
        Pattern("python -m", r"\S*python[\d.]*(?:\.exe)?: No module named '?(\w+)'?$", "/usr/bin/python3: No module named pytest", "No module named"),
        Pattern("maven, gradle", r"(?:Error: |ERROR: |The )(JAVA)_HOME (?:environment variable )?is (?:not|set to an invalid)", "Error: JAVA_HOME is not defined correctly.", "JAVA_HOME"),
        Pattern("rustc", r"error: linker `([\w.+-]+)` not found", "error: linker `cc` not found", "linker `"),
        Pattern("setuptools", r"error: command '([\w.+-]+)' failed: No such file", "error: command 'gcc' failed: No such file or directory", ": No such file"),
        Pattern("go", r".*exec: \"([\w.+-]+)\": executable file not found", 'cgo: exec: "gcc": executable file not found in $PATH', "executable file not"),
    ),
    "missing_dependency": (
        Pattern("python", r"(?:E +)?[\w.]+Error: No module named '?([\w.]+)", "ModuleNotFoundError: No module named 'pytz'", "No module named"),
        Pattern("django", r"[\w.]+: Error loading \w+ module: No module named '([\w.]+)", "ImproperlyConfigured: Error loading psycopg2 module: No module named 'psycopg2'", "No module named"),
        Pattern("django", r"(Django) module not found", "Django module not found, reference tests/README.rst for instructions.", "module not found"),
        Pattern("setuptools", r"(?:E +)?[\w.]*DistributionNotFound: The '([\w.-]+)", "pkg_resources.DistributionNotFound: The 'pytz>=1' distribution was not found", "DistributionNotFound"),
        Pattern("node, jest", r"(?:Error(?: \[\w+\])?: )?Cannot find (?:module|package) '(@?\w[\w./-]*)'", "Error: Cannot find module 'chalk'", "Cannot find "),
        Pattern("ruby", r".*cannot load such file -- (\w[\w/-]*)", "in `require': cannot load such file -- rack (LoadError)", "cannot load such"),
        Pattern("bundler", r"(?:.*: )?Could not find (?:gem ')?([a-z][\w-]*?)(?:-\d|[ ']).*(?:installed gems|of the (?:gem )?sources)", "Could not find rack-2.2.4 in locally installed gems", "Could not find "),
        Pattern("maven", r"\[ERROR\] .*(?:Could not find artifact|offline mode and the artifact) ([\w.-]+:[\w.-]+)", "[ERROR] Failed to execute goal: Could not find artifact org.acme:tax:jar:1.0", " artifact "),
        Pattern("gradle", r"> Could not find ([\w.-]+:[\w.-]+)", "> Could not find org.acme:tax:1.0.", "Could not find "),
        Pattern("gradle", r"> No cached version of ([\w.-]+:[\w.-]+)", "> No cached version of org.acme:tax:1.0 available", "No cached "),
        Pattern("go", r".*(?:missing go\.sum entry for module providing|cannot find) package \"?([\w./-]+)", "a.go:3:2: missing go.sum entry for module providing package acme.io/tax; to add:", " package "),
        Pattern("cargo", r"error: no matching package named `([\w-]+)`", "error: no matching package named `serde` found", " package "),
        Pattern("dotnet", r".*error NU1101: Unable to find package ([\w.]*\w)", "a.csproj : error NU1101: Unable to find package Acme.Tax. No packages exist", " package "),
        Pattern("php", r".*(vendor/autoload\.php)\): [Ff]ailed to open", "PHP Warning:  require(vendor/autoload.php): Failed to open stream", "autoload.php"),
        Pattern("gcc, clang", r"\S+ fatal error: '?([\w/]+\.h(?:pp)?)(?:: No such file|' file not found)", "a.c:1:10: fatal error: zlib.h: No such file or directory", "fatal error"),
        Pattern("the loader", r"(?:(?:E +)?\w+Error|\S+: error while loading shared libraries): (lib[\w.+-]+): cannot open shared", "ImportError: libGL.so.1: cannot open shared object file", "cannot open shared"),
    ),
    "no_network": (
        Pattern("curl, git", rf"(?:curl|fatal|ssh|error|warning): .*(?:Could not|Couldn't) resolve host(?:name|:) ?{_HOST}", "curl: (6) Could not resolve host: acme.io", "resolve host"),
        Pattern("wget", rf"wget: unable to resolve host address .{_HOST}", "wget: unable to resolve host address ‘acme.io’", "resolve host"),
        Pattern("apt", rf"(?:[WE]: .*)?Temporary failure resolving '{_HOST}", "Temporary failure resolving 'acme.io'", "failure resolving"),
        Pattern("npm, node", rf"(?:npm |[Ee]rror).*getaddrinfo (?:ENOTFOUND|EAI_AGAIN) {_HOST}", "npm error request failed, reason: getaddrinfo EAI_AGAIN acme.io", "getaddrinfo "),
        Pattern("maven, gradle", rf"(?:\[ERROR\]|Caused by|Exception in|java\.).*(?:Unknown host|UnknownHostException:) {_HOST}", "[ERROR] Could not transfer artifact: Unknown host acme.io", "Unknown"),
        Pattern("go", rf".*dial tcp: lookup {_HOST}", "go: acme.io/tax: dial tcp: lookup acme.io: no such host", "dial tcp"),
        Pattern("pip", r"WARNING: Retrying .*(?:Failed to establish a new connection|NameResolutionError|ProxyError|ConnectTimeoutError)", "WARNING: Retrying (Retry(total=4)) after connection broken by 'ProxyError('no')'", "Retrying "),
        Pattern("python", rf"(?:E +)?[\w.]+(?:Error|error): (?:\w+\(host='{_HOST})?.*{_NO_ROUTE}", "socket.gaierror: [Errno -3] Temporary failure in name resolution", "[Errno "),
        Pattern("curl, git", r"(?:curl|fatal|ssh): .*Network is unreachable", "curl: (7) Failed to connect: Network is unreachable", "is unreachable"),
        Pattern("maven", rf"\[ERROR\] .* {_HOST}: Temporary failure in name", "[ERROR] Plugin could not be resolved: acme.io: Temporary failure in name resolution", "failure in name"),
    ),
    "command_timeout": (
        Pattern("a harness", r"\[?(?:Error: )?(?:The )?[Cc]ommand (?:execution )?(?:has )?timed out", "[The command timed out.]", "timed out"),
        Pattern("a harness", r"(?:An error occurred while|The last command|[Cc]ommand '|Your command|Error: (?:[Tt]ool|[Ss]hell|[Bb]ash)).*timed out (?:after|and has)", "Command 'make' timed out after 60 seconds", "timed out"),
        Pattern("a harness", r"EXECUTION TIMED OUT", "EXECUTION TIMED OUT", "TIMED OUT"),
        Pattern("a harness", r"(?:The command .*|Command )was (?:automatically )?cancelled because it (?:took more|exceeded the timeout)", "The command 'make' was cancelled because it took more than 30 seconds.", "cancelled because"),
    ),
}  # fmt: skip
_ROWS = HintedRows(ENVIRONMENT_LINES)


_CAPTURED = re.compile(r"-++ Captured (?:std|log)")
_NEXT_REPORT = re.compile(r"_++ \S.* _++$")
_SESSION_STARTS = re.compile(r"=++ test session starts")
_SESSION_ENDS = re.compile(r"=++ .* in \d")


class EnvironmentMessage(NamedTuple):
    """A line of output that may show trouble with the environment. Whose fault it is, the line does not say."""

    kind: FindingKind
    name: str | None
    line: str


def find_environment_messages(output: str) -> list[EnvironmentMessage]:
    """List what the output says is missing, out of reach or out of time, each once."""
    found: dict[tuple[FindingKind, str | None], EnvironmentMessage] = {}
    hinted = _ROWS.hinted_in(output)
    lines = output_lines(without_ignored_errors(output)) if hinted else []
    for kind, row in hinted:
        for line in lines:
            if row.hint in line and (match := re.match(row.regex, plain(line))):
                name = match[1] if match.lastindex else None
                # These messages name a variable and a product, where the shell would name `java` and Python `django`.
                name = name.lower() if name in ("JAVA", "Django") else name
                found.setdefault((kind, name), EnvironmentMessage(kind, name, line))
    return list(found.values())[:MAX_ERRORS_A_STEP]


def was_only_captured(line: str, output: str) -> bool:
    """Return whether a line stands only in what pytest captured from a test, which may be a whole session of its own."""
    is_captured = is_nested = False
    for text in output_lines(output):
        if text == line and not is_captured:
            return False
        text = plain(text)
        if is_nested:
            is_nested = not _SESSION_ENDS.match(text)
        elif is_captured:
            is_nested = _SESSION_STARTS.match(text) is not None
            is_captured = not (_NEXT_REPORT.match(text) or _SESSION_ENDS.match(text))
        else:
            is_captured = _CAPTURED.match(text) is not None
    return True
