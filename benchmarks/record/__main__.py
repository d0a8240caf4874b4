"""Record real coding agents as they go through one scenario, for tests/readers/test_recordings.py.

    python -m benchmarks.record INSTALLED [PROGRAM...]

It needs Linux and root, or `unshare --map-root-user` around it. Each program runs with an empty environment, a scratch
home folder, a made-up key and telemetry off, in a network namespace that has only loopback. Make INSTALLED like this:

    npm install @openai/codex @anthropic-ai/claude-code @google/gemini-cli @qwen-code/qwen-code opencode-ai \
        @earendil-works/pi-coding-agent @github/copilot cline
    micromamba create -p ./node -c conda-forge 'nodejs>=22'
    micromamba create -p ./harbor -c conda-forge python=3.12 pip && harbor/bin/pip install harbor
    python3 -m venv python && python/bin/pip install inspect-ai 'pydantic-ai-slim[openai]' opentelemetry-sdk \
        opentelemetry-exporter-otlp-proto-common
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.record.programs import PROGRAMS
from benchmarks.record.scrub import copy_without_prompts

REPOSITORY = Path(__file__).parents[2]
RECORDINGS = REPOSITORY / "tests/readers/recordings"
_NAMESPACES = ("unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")


def record(name: str, installed: Path) -> dict[str, dict[str, object]]:
    """Record one program, and return what each of its recordings was made with."""
    program = PROGRAMS[name]
    made_with = {program.package: _version(installed, program.package)}
    logs = program.logs | ({f"harbor-{name}": ("harbor", "trajectory.json")} if program.harbor else {})
    with tempfile.TemporaryDirectory() as scratch:
        command = [*_NAMESPACES, sys.executable, "-m", "benchmarks.record.sandbox", name, str(installed), scratch]
        subprocess.run(command, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}, cwd=REPOSITORY, check=True)
        for recording, (folder, pattern) in logs.items():
            shutil.rmtree(RECORDINGS / recording, ignore_errors=True)
            source = Path(scratch, "home", folder)
            for path in source.glob(pattern):
                copy_without_prompts(path, RECORDINGS / recording / path.relative_to(source))
        replies = int(Path(scratch, "replies").read_text())
    with_harbor = made_with | {"harbor": _version(installed, "harbor")}
    return {
        recording: {"versions": made_with if recording in program.logs else with_harbor, "replies": replies}
        for recording in logs
    }


def _version(installed: Path, package: str) -> str:
    if (manifest := installed / "node_modules" / package / "package.json").exists():
        return str(json.loads(manifest.read_text())["version"])
    found = next(installed.glob(f"*/lib/python*/site-packages/{package.replace('-', '_')}-*.dist-info"))
    return found.stem.rpartition("-")[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("installed", type=Path)
    parser.add_argument("programs", nargs="*", default=list(PROGRAMS))
    options = parser.parse_args()
    index = RECORDINGS.with_suffix(".json")
    for name in options.programs:
        known = json.loads(index.read_text()) if index.exists() else {}
        index.write_text(json.dumps(known | record(name, options.installed.resolve()), indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
