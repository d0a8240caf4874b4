"""Running a command while watching all its processes, and holding figures against targets."""

import os
import platform
import resource
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

MAIN_RUBRICS = ("root_cause", "hallucination", "repetition", "verification")
_SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    # The peak of the resident sizes of all its processes, summed: shared pages count once for each.
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.1f} CPU s, {self.megabytes:.0f} MB"


class Targets:
    """Prints each figure beside its target, and remembers whether any was missed."""

    missed = False

    def target(self, title: str, value: float, *, least: float | None = None, most: float | None = None) -> None:
        met = value >= least if least is not None else value <= most
        goal = f"at least {least:g}" if least is not None else f"at most {most:g}"
        print(f"{'met' if met else 'MISSED':>6}  {title}: {value:.2f} ({goal})", flush=True)
        self.missed |= not met


@dataclass
class Bench(Targets):
    corpus: Path
    scratch: Path
    scout: Path

    @property
    def verified(self) -> Path:
        return self.corpus / "study/verified"

    @property
    def gemini(self) -> Path:
        return self.verified / "mini-swe-agent_gemini-3-pro"

    def judge(self, *arguments: object) -> Cost:
        return self.run(Path(sys.executable).with_name("judge"), *arguments)

    def score(self, path: Path, *flags: object, url: str | None = None) -> Cost:
        """With a judge's URL, the four main rubrics by that model. Otherwise all six by the rules."""
        model = ["--model", "m", "--base-url", url, *(f"--rubric={name}" for name in MAIN_RUBRICS)] if url else []
        return self.judge("score", path, "--tasks", self.verified / "tasks.jsonl", *model, *flags)

    def run(self, *command: object, environment: dict[str, str] | None = None) -> Cost:
        log = self.scratch / "output.txt"
        cpu_before, started, peak = children_cpu(), time.perf_counter(), 0
        with log.open("w") as output:
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=self.scratch,
                # Without bytecode files, a tool would compile its source again in every process.
                env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | (environment or {}),
                stdout=output,
                stderr=output,
            )
            while process.returncode is None:
                peak = max(peak, _resident_bytes(process.pid))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_SAMPLE_SECONDS)
        if process.returncode:
            raise SystemExit(f"{command} failed:\n{log.read_text()[-3000:]}")
        return Cost(time.perf_counter() - started, children_cpu() - cpu_before, peak / 1e6)


def hardware() -> str:
    memory = psutil.virtual_memory().total / 2**30
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores, {platform.machine()}, {memory:.0f} GiB, Python {platform.python_version()}"


def children_cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _resident_bytes(pid: int) -> int:
    """Through /proc's lists of children: psutil would scan every process, on cores that are being timed."""
    try:
        threads = Path(f"/proc/{pid}/task").iterdir()
        children = [int(child) for thread in threads for child in (thread / "children").read_text().split()]
        return psutil.Process(pid).memory_info().rss + sum(map(_resident_bytes, children))
    except (OSError, psutil.Error):
        return 0
