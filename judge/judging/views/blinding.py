"""Keep the judge from learning whose run it is rating."""

import re

from judge.records import Run

# No longer than any name that it hides, so that masking never breaks a budget.
MASK = "[AI]"
_MAKERS = ("anthropic", "claude", "chatgpt", "codex", "deepseek", "devstral", "gemini", "gpt-", "junie", "kimi")
_MAKERS += ("mini-swe-agent", "mistral", "moatless", "openai", "opencode", "openhands", "qwen", "swe-agent", "sweagent")


def blind(text: str, run: Run) -> str:
    """The text with the names of the system, its model and well-known makers masked."""
    # A system called `baseline` or `new` shares its name with ordinary words, and those tell the judge nothing.
    own = [
        name for name in (run.system, run.model, (run.model or "").rpartition("/")[2]) if name and not name.isalpha()
    ]
    lowered = text.lower()
    found = [name for name in map(str.lower, (*own, *_MAKERS)) if len(name) >= len(MASK) and name in lowered]
    if not found:
        return text
    # A name that the task itself uses is its subject, not the agent's identity.
    task = f"{run.task.issue}\n{run.task.gold}".lower()
    names = sorted({name for name in found if name not in task}, key=lambda name: (-len(name), name))
    if not names:
        return text
    version = r"(?:[-. ]?(?:v?\d+[a-z]?|opus|sonnet|haiku|pro|flash|mini|chat|coder?)(?![a-z]))*"
    return re.sub(rf"(?<![a-z0-9])(?:{'|'.join(map(re.escape, names))}){version}(?![a-z])", MASK, text, flags=re.I)
