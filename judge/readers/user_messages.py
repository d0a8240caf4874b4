"""Tell what a person typed from what a harness sends in their name."""

import re

# How the messages start that a harness writes by itself: context, notices, and nudges to go on.
_AUTOMATIC = (
    # Claude Code
    "<command-name>", "<local-command-", "<bash-input>", "<bash-stdout>", "<task-notification>", "<teammate-message",
    "<user-prompt-submit-hook>", "Caveat: The messages below", "[Request interrupted", "Stop hook feedback:",
    "This session is being continued from a previous conversation", "Base directory for this skill:",
    "Operation stopped by hook:",
    # Codex
    "<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>", "<skill>",
    "<recommended_plugins>", "<subagent_notification>", "<user_shell_command>", "<user_action>", "<hook_prompt",
    "<goal_context>", "<codex_internal_context", "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec",
    # Gemini CLI and Qwen Code
    "<session_context>", "<state_snapshot>", "System: Please continue.", "System: Potential loop detected",
    "This is the Gemini CLI.", "This is the Qwen Code.",
    # Copilot CLI
    "<skill-context", "<system_notification>",
    # Cline and Roo Code
    "<environment_details>", "[ERROR] You did not use a tool", "[TASK RESUMPTION]",
    # OpenHands, Inspect, Terminus and Trae
    "Please continue working on the task on whatever approach you think is suitable",
    "Your last response did not include a function call or a message",
    "Please proceed to the next step using your best judgement", "Your submission was incorrect. Please proceed",
    "Are you sure you want to mark the task as complete?", "Previous response had parsing errors",
    "It seems that you have not completed the task",
)  # fmt: skip
# Blocks that a harness puts before or after the user's words, and tags that it puts around them.
_ADDED_BLOCKS = ("system-reminder", "system_reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_WRAPPERS = ("user_query", "user_input")


def typed_by_user(message: str) -> str:
    """Return the part of a message in the user's name that they wrote themselves, or "" if there is none."""
    for tag in _ADDED_BLOCKS:
        message = without_blocks(message, tag)
    if message.lstrip().startswith("<command-") and (command := tagged(message, "command-name")):
        # A command that prompts the model starts with its message. One that the harness answers, with its name.
        is_prompt = message.lstrip().startswith("<command-message>")
        return f"{command} {tagged(message, 'command-args') or ''}".strip() if is_prompt else ""
    if message.lstrip().startswith(_AUTOMATIC):
        return ""
    if message.lstrip().startswith("<"):
        message = next(filter(None, (tagged(message, tag) for tag in _WRAPPERS)), message)
    return message if message.strip() else ""


def tagged(text: str, tag: str) -> str | None:
    """Return the stripped text from the first opening of a tag to its last closing, or None if there is none."""
    opening = re.search(rf"<{tag}(?: [^<>\n]*)?>", text)
    inside, found, _ = text[opening.end() :].rpartition(f"</{tag}>") if opening else ("", "", "")
    return inside.strip() if found else None


def without_blocks(text: str, tag: str) -> str:
    """Remove every `<tag>...</tag>` from the text."""
    if f"<{tag}>" not in text:
        return text
    start, *blocks = text.split(f"<{tag}>")
    kept = (block.partition(f"</{tag}>")[2] if f"</{tag}>" in block else f"<{tag}>{block}" for block in blocks)
    return "".join([start, *kept]).strip()
