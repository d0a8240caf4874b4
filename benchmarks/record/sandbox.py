"""Drive one program through the scenario. This module runs in the namespaces that `__main__` makes for it."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from benchmarks.record.model import Script, serve
from benchmarks.record.programs import INSTALLED, PROGRAMS
from benchmarks.record.scenario import FILES, FIRST_MOVES, PROJECT, SECOND_MOVES

HOME = "/srv/home"


def drive(name: str, installed: Path, scratch: Path) -> None:
    """Run the program's commands against the scripted model, and note how many replies they took."""
    if [interface for _, interface in socket.if_nameindex()] != ["lo"]:
        raise SystemExit("Refusing to run: this network namespace has more than loopback.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # The programs see the same paths on every machine, so that none of this one's gets into a log.
    subprocess.run(["mount", "--bind", scratch, "/srv"], check=True)
    Path(INSTALLED).mkdir()
    subprocess.run(["mount", "--bind", installed, INSTALLED], check=True)
    program = PROGRAMS[name]
    Path(HOME, "out").mkdir(parents=True)
    for folder, files in ((PROJECT, FILES), (HOME, program.settings)):
        for path, text in files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_text(text)
    shutil.copytree(Path(__file__).parent / "drivers", f"{HOME}/drivers")
    folders = (f"{INSTALLED}/{folder}" for folder in ("node_modules/.bin", "node/bin"))
    environment = {
        "HOME": HOME,
        "OUT": f"{HOME}/out",
        "AGENT": f"{HOME}/harbor",
        "PATH": os.pathsep.join([*folders, "/usr/bin", "/bin"]),
        "SHELL": "/bin/bash",
        "DO_NOT_TRACK": "1",
        "HARBOR_TELEMETRY": "off",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    } | program.environment
    script = Script(program.tools, FIRST_MOVES + SECOND_MOVES if program.takes_second_request else FIRST_MOVES)
    serve(script)
    commands = ["git init -q", *program.commands]
    if program.harbor:
        agent, copy = program.harbor
        commands += ["mkdir $AGENT", copy, f"{INSTALLED}/harbor/bin/python ~/drivers/harbor_convert.py {agent} $AGENT"]
    for command in commands:
        subprocess.run(
            ["bash", "-c", command], cwd=PROJECT, env=environment, stdin=subprocess.DEVNULL, timeout=180, check=True
        )
    if script.agent or script.subagent:
        raise SystemExit(f"{name} stopped before the end of the scenario.")
    (scratch / "replies").write_text(str(script.served))


if __name__ == "__main__":
    drive(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
