"""Run the commands that the README and the manual show, and put their real output under them.

    python docs/refresh.py            # rewrite the pages
    python docs/refresh.py --check    # change nothing; exit with 1 if a page is stale

Each `$ ` line of a `console` block is run by bash, with the `judge` that is installed beside this Python. A page's
commands share an empty folder with a copy of examples/. A block that opens with ```console only=REGEX keeps only the
paragraphs of output whose start matches, and shows `...` for the rest.
"""

import argparse
import difflib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^(?P<fence>```console(?: only=(?P<only>.+))?\n)(?P<body>(?s:.*?))^```$", re.MULTILINE)
# No key or address of the caller's reaches a command, so none can spend money.
ENVIRONMENT = {
    **{name: os.environ[name] for name in ("HOME", "PYTHONPATH") if name in os.environ},
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
    "COLUMNS": "116",
    "PYTHONUNBUFFERED": "1",
    "PYTHONUTF8": "1",
}


def excerpt(output: str, only: str) -> str:
    """Keep the paragraphs whose start matches, with one `...` for each stretch of the others."""
    kept: list[str] = []
    for paragraph in output.split("\n\n"):
        if re.match(only, paragraph):
            kept.append(paragraph)
        elif kept[-1:] != ["..."]:
            kept.append("...")
    return re.sub(r"\n*^\.\.\.$\n*", "\n...\n", "\n\n".join(kept), flags=re.MULTILINE).strip("\n")


def transcript(command: str, only: str | None, folder: str) -> str:
    """Run one command, and return it with its output and any exit status but 0."""
    finished = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    output = finished.stdout.strip("\n")
    status = f"[exit status {finished.returncode}]" if finished.returncode else ""
    lines = [f"$ {command}", excerpt(output, only) if only and output else output, status]
    return "".join(f"{line}\n" for line in lines if line)


def refreshed(page: Path) -> str:
    """Return the page's text with today's output in its blocks."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", Path(folder, "examples"))

        def run(block: re.Match[str]) -> str:
            commands = re.findall(r"^\$ (.+)", block["body"], re.MULTILINE)
            body = "".join(transcript(command, block["only"], folder) for command in commands)
            if block["only"] and not re.search(f"^(?:{block['only']})", body, re.MULTILINE):
                sys.exit(f"{page}: no paragraph starts with {block['only']!r} in:\n{body}")
            return block["fence"] + body + "```"

        return BLOCK.sub(run, page.read_text("utf-8"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    pages = [page for page in pages if BLOCK.search(page.read_text("utf-8"))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        fresh = dict(zip(pages, pool.map(refreshed, pages), strict=True))
    stale = [page for page in pages if fresh[page] != page.read_text("utf-8")]
    for page in stale:
        if check:
            lines = page.read_text("utf-8").splitlines(), fresh[page].splitlines()
            print(*difflib.unified_diff(*lines, str(page), "today's output", lineterm=""), sep="\n")
        else:
            page.write_text(fresh[page], "utf-8")
            print(f"rewrote {page.relative_to(ROOT)}")
    if check and stale:
        print("The manual's output is stale: run `make docs`, and read the text around what it changes.")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
