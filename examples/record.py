"""Record the staged runs: mini-swe-agent plays the replies in scripts/ against the repositories in repos/.

Needs git, and a Python with mini-swe-agent 2.4 and pytest. Rewrites runs/ and tasks.jsonl.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from contextlib import contextmanager
from pathlib import Path

import yaml
from minisweagent.agents.default import DefaultAgent
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models.test_models import DeterministicToolcallModel, make_toolcall_output

HERE = Path(__file__).parent
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT && git add -A && git diff --cached"
COMMIT = "git -c user.name=staged -c user.email= commit -qm"
HELD_OUT = "tests/test_held_out.py"
STEP_LIMIT = 16
SYSTEM_PROMPT = "You fix bugs in the repository at /testbed, with one bash command a reply."
TASK_PROMPT = "<pr_description>\n{{task}}</pr_description>\n\nWhen you are done, run: " + SUBMIT

# No model is called, so usage is made up by these rules.
CHARACTERS_PER_TOKEN = 4
USD_PER_INPUT_TOKEN, USD_PER_OUTPUT_TOKEN = 3e-6, 15e-6
START, SECONDS_PER_MESSAGE = 1_750_000_000, 2


class ScriptedModel(DeterministicToolcallModel):
    def __init__(self, system, replies):
        outputs = [as_message(number, reply) for number, reply in enumerate(replies, 1)]
        super().__init__(model_name=f"scripted-{system}", outputs=outputs)

    def query(self, messages, **kwargs):
        reply = super().query(messages, **kwargs)
        sent, received = sum(map(tokens_in, messages)), tokens_in(reply)
        reply["extra"]["response"] = {"usage": {"prompt_tokens": sent, "completion_tokens": received}}
        reply["extra"]["cost"] = round(sent * USD_PER_INPUT_TOKEN + received * USD_PER_OUTPUT_TOKEN, 6)
        return reply

    def serialize(self):
        return {"info": {"config": {"model": {"model_name": self.config.model_name}}}}


class Testbed(LocalEnvironment):
    """Runs commands for real, and reports the working copy as /testbed."""

    def execute(self, action, *args, **kwargs):
        result = super().execute(action, *args, **kwargs)
        output = result["output"].replace(self.config.cwd, "/testbed")
        return result | {"output": output.replace(str(Path(self.config.cwd).parent), "/opt")}

    def serialize(self):
        return {"info": {"config": {"environment": {"cwd": "/testbed"}}}}


def as_message(number, reply):
    call_id, command = f"call_{number}", SUBMIT if reply.get("submit") else reply["run"].strip()
    function = {"name": "bash", "arguments": json.dumps({"command": command})}
    calls = [{"id": call_id, "type": "function", "function": function}]
    return make_toolcall_output(reply["say"], calls, [{"command": command, "tool_call_id": call_id}])


def tokens_in(message):
    calls = "".join(call["function"]["arguments"] for call in message.get("tool_calls", ()))
    return len(message["content"] + calls) // CHARACTERS_PER_TOKEN


def shell(command, folder, stdin=None, check=True):
    done = subprocess.run(command, shell=True, cwd=folder, input=stdin, text=True, capture_output=True, check=check)
    return done.stdout


@contextmanager
def working_copy(repo):
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(HERE / "repos" / repo, Path(scratch).resolve() / repo)
        shell(f"git init -q -b main && git add -A && {COMMIT} base", folder)
        yield folder


def run_tests(script, patch):
    """Whether each test passes with the patch applied, the held-out tests included."""
    with working_copy(script["repo"]) as folder:
        shell("git apply --allow-empty", folder, stdin=patch)
        (folder / HELD_OUT).write_text(script["held_out"])
        lines = shell("python -m pytest -q -rA --tb=no", folder, check=False).splitlines()
    return {line.split()[1]: line.startswith("PASSED") for line in lines if line.startswith(("PASSED", "FAILED"))}


def make_task(task_id, script):
    with working_copy(script["repo"]) as folder:
        gold = shell(script["gold"] + "git add -A && git diff --cached", folder)
    with working_copy(script["repo"]) as folder:
        (folder / HELD_OUT).write_text(script["held_out"])
        test_patch = shell("git add -A && git diff --cached", folder)
    before, after = run_tests(script, ""), run_tests(script, gold)
    if not all(after.values()) or all(before.values()):
        sys.exit(f"{task_id}: a test must fail before the gold patch, and none after it")
    return {
        "instance_id": task_id,
        "repo": f"examples/{script['repo']}",
        "problem_statement": script["issue"],
        "patch": gold,
        "test_patch": test_patch,
        "FAIL_TO_PASS": [test for test, passed in before.items() if not passed],
        "PASS_TO_PASS": [test for test, passed in before.items() if passed],
    }


def bare_python(folder):
    """The variables that put first on the path a Python with no packages, not even pip."""
    venv.create(folder.parent / "python")
    return {"PATH": f"{folder.parent / 'python' / 'bin'}{os.pathsep}{os.environ['PATH']}"}


def record_run(system, task_id, script):
    """Save the trajectory and return the patch that was submitted."""
    with working_copy(script["repo"]) as folder:
        if later := script.get("later_commit"):
            shell(f"git switch -qc next\n{script['gold']}git add -A", folder)
            shell(f"GIT_COMMITTER_DATE='{START + 60} +0000' {COMMIT} '{later}' && git switch -q main", folder)
        agent = DefaultAgent(
            ScriptedModel(system, script["replies"][system]),
            Testbed(cwd=str(folder), env=bare_python(folder) if system in script.get("bare_python", ()) else {}),
            system_template=SYSTEM_PROMPT,
            instance_template=TASK_PROMPT,
            step_limit=STEP_LIMIT,
        )
        patch = agent.run(script["issue"])["submission"]
    for number, message in enumerate(agent.messages):
        if "timestamp" in message.get("extra", {}):
            message["extra"]["timestamp"] = START + number * SECONDS_PER_MESSAGE
    agent.save(HERE / "runs" / system / task_id / f"{task_id}.traj.json", {"instance_id": task_id})
    return patch


def grade(task, script, patch):
    """The report that the SWE-bench harness writes for one instance."""
    passed = run_tests(script, patch)
    status = {
        group: {
            "success": [test for test in task[group] if passed.get(test)],
            "failure": [test for test in task[group] if not passed.get(test)],
        }
        for group in ("FAIL_TO_PASS", "PASS_TO_PASS")
    }
    report = {
        "patch_is_None": False,
        "patch_exists": bool(patch),
        "patch_successfully_applied": bool(patch),
        "resolved": not any(group["failure"] for group in status.values()),
        "tests_status": status,
    }
    return {task["instance_id"]: report}


def write_json(path, value):
    path.write_text(json.dumps(value, indent=2) + "\n")


def main():
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # Python takes a file that was edited within a second, to the same size, for unchanged.
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    # Commits then have the same hashes in every recording.
    os.environ["GIT_AUTHOR_DATE"] = os.environ["GIT_COMMITTER_DATE"] = f"{START} +0000"
    shutil.rmtree(HERE / "runs", ignore_errors=True)
    tasks, predictions = [], {}
    for path in sorted((HERE / "scripts").glob("*.yaml")):
        task_id, script = path.stem, yaml.safe_load(path.read_text())
        tasks.append(task := make_task(task_id, script))
        for system in script["replies"]:
            patch = record_run(system, task_id, script)
            write_json(HERE / "runs" / system / task_id / "report.json", grade(task, script, patch))
            row = {"model_name_or_path": f"scripted-{system}", "instance_id": task_id, "model_patch": patch}
            predictions.setdefault(system, {})[task_id] = row
    for system, rows in predictions.items():
        write_json(HERE / "runs" / system / "preds.json", rows)
    (HERE / "tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in tasks))


if __name__ == "__main__":
    main()
