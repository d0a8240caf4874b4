"""The scenario as an Inspect task, with a subagent and a scorer that calls the model. It runs in Inspect's Python."""

import sys
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.agent import as_solver, as_tool, react
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, get_model
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.tool import ToolError, bash, tool


@tool
def read_file():
    async def execute(file_path: str):
        """Read a file.

        Args:
            file_path: The file.
        """
        return Path(file_path).read_text()

    return execute


@tool
def write_file():
    async def execute(file_path: str, content: str):
        """Write a file.

        Args:
            file_path: The file.
            content: Its content.
        """
        Path(file_path).write_text(content)
        return "Written."

    return execute


@tool
def edit_file():
    async def execute(file_path: str, old_string: str, new_string: str):
        """Replace text in a file.

        Args:
            file_path: The file.
            old_string: What to replace.
            new_string: What to put there.
        """
        text = Path(file_path).read_text()
        if old_string not in text:
            raise ToolError("The file does not hold that text.")
        Path(file_path).write_text(text.replace(old_string, new_string))
        return "Edited."

    return execute


@scorer(metrics=[accuracy()])
def graded():
    async def score(state, target):
        await get_model().generate("Grade this.")
        return Score(value="C")

    return score


first, second, folder = sys.argv[1:]
reviewer = react(name="reviewer", description="Reviews.", prompt="Review.", tools=[bash()])
agent = react(prompt="Work.", tools=[bash(), read_file(), write_file(), edit_file(), as_tool(reviewer)])


@solver
def follow_up():
    async def solve(state, generate):
        state.messages.append(ChatMessageUser(content=second))
        return state

    return solve


sample = Sample(id="shop", input=first, setup="ln -s /srv/shop/shop /srv/shop/tests .")
task = Task(
    [sample], solver=[as_solver(agent), follow_up(), as_solver(agent)], scorer=graded(), sandbox="local", name="shop"
)
eval(task, model="openai-api/scripted/gpt-4.1", log_dir=folder, display="none", log_model_api=False)
