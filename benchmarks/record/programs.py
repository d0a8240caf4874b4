"""How to drive each program: its settings, its commands, its tools and where it keeps its logs."""

import json
import re
from dataclasses import dataclass, field

from benchmarks.record.model import URL, Call, Tools
from benchmarks.record.scenario import REQUESTS

INSTALLED = "/srv/programs"
KEY = "made-up-key"
FIRST, SECOND = (json.dumps(request) for request in REQUESTS)


@dataclass(frozen=True)
class Program:
    """One way of running a coding agent."""

    package: str
    # Shell commands, run in the project. `$OUT` is a folder for what they print or export.
    commands: tuple[str, ...]
    tools: Tools
    # The logs to keep: each folder's name among the recordings, and a folder and a pattern under the home folder.
    logs: dict[str, tuple[str, str]]
    environment: dict[str, str] = field(default_factory=dict)
    # Files to write under the home folder.
    settings: dict[str, str] = field(default_factory=dict)
    # Harbor's class for the program, and a command that puts the logs where that class looks, in `$AGENT`.
    harbor: tuple[str, str] | None = None
    takes_second_request: bool = True


def _patch(body: str) -> Call:
    return "apply_patch", f"*** Begin Patch\n{body}\n*** End Patch"


def _spawned_agent(request: str) -> str:
    return re.findall(r"agent_id\W+([\w-]{36})", request)[-1]


def _in_javascript(call: Call) -> Call:
    return "exec", f"const result = await tools.{call[0]}({json.dumps(call[1])});\ntext(result.output ?? result);\n"


_CODEX_TOOLS: Tools = {
    "read": lambda path: ("exec_command", {"cmd": f"cat {path}"}),
    "run": lambda command: ("exec_command", {"cmd": command}),
    "edit": lambda path, old, new: _patch(f"*** Update File: {path}\n@@\n-{old}\n+{new}"),
    "write": lambda path, text: _patch(f"*** Add File: {path}\n+{text.strip()}"),
    "delegate": lambda request: ("multi_agent_v1.spawn_agent", {"message": request}),
    "wait": lambda request: ("multi_agent_v1.wait_agent", {"targets": [_spawned_agent(request)]}),
}
_CODE_MODE_TOOLS: Tools = {
    "read": lambda *arguments: _in_javascript(_CODEX_TOOLS["read"](*arguments)),
    "run": lambda *arguments: _in_javascript(_CODEX_TOOLS["run"](*arguments)),
    "edit": lambda *arguments: _in_javascript(_CODEX_TOOLS["edit"](*arguments)),
    "write": lambda *arguments: _in_javascript(_CODEX_TOOLS["write"](*arguments)),
    "delegate": lambda request: ("collaboration.spawn_agent", {"task_name": "review", "message": request}),
    "wait": lambda request: ("collaboration.wait_agent", {}),
}


def _codex(name: str, model: str, tools: Tools) -> Program:
    settings = f"""model = "{model}"
model_provider = "scripted"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.plugins = false
features.apps = false
model_providers.scripted = {{ name = "scripted", base_url = "{URL}/v1", env_key = "SCRIPTED_KEY" }}
"""
    return Program(
        "@openai/codex",
        (
            f"codex exec --json {FIRST} > $OUT/shop.jsonl",
            f"codex exec --json resume $(head -1 $OUT/shop.jsonl | cut -d'\"' -f8) {SECOND} >> $OUT/shop.jsonl",
        ),
        tools,
        {name: (".codex/sessions", "**/*.jsonl"), f"{name}-exec": ("out", "*")},
        {"SCRIPTED_KEY": KEY},
        {".codex/config.toml": settings},
        ("codex:Codex", "cp -r ~/.codex/sessions $AGENT"),
    )


def _claude_tools(read: str, run: str, edit: str, write: str) -> Tools:
    """Return the tools of a program that names their arguments as Claude Code does."""
    return {
        "read": lambda path: (read, {"file_path": path}),
        "run": lambda command: (run, {"command": command}),
        "edit": lambda path, old, new: (edit, {"file_path": path, "old_string": old, "new_string": new}),
        "write": lambda path, text: (write, {"file_path": path, "content": text}),
    }


def _delegation(tool: str, agent: str, **more: object) -> Tools:
    return {"delegate": lambda text: (tool, {"description": "Review", "prompt": text, "subagent_type": agent, **more})}


_CLAUDE = "claude --model claude-sonnet-4-6 --allowedTools Bash,Edit,Write,Agent --output-format stream-json --verbose"
_COPILOT = "copilot --allow-all-tools --output-format json"
_GEMINI = "gemini -y -m gemini-2.5-pro --output-format stream-json"
_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False},
    "tools": {"disableLLMCorrection": True},
}
_OPENCODE_SETTINGS = {
    "model": "scripted/gpt-4.1",
    "autoupdate": False,
    "share": "disabled",
    "provider": {
        "scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": KEY},
            "models": {"gpt-4.1": {}},
        }
    },
}
_PI_PROVIDER = {"baseUrl": f"{URL}/v1", "api": "openai-completions", "apiKey": KEY, "models": [{"id": "gpt-4.1"}]}

PROGRAMS = {
    "codex": _codex("codex", "gpt-5.5", _CODEX_TOOLS),
    "codex-code-mode": _codex("codex-code-mode", "gpt-5.6-sol", _CODE_MODE_TOOLS),
    "claude-code": Program(
        "@anthropic-ai/claude-code",
        (f"{_CLAUDE} -p {FIRST} > $OUT/shop.jsonl", f"{_CLAUDE} --continue -p {SECOND} >> $OUT/shop.jsonl"),
        _claude_tools("Read", "Bash", "Edit", "Write")
        | _delegation("Agent", "general-purpose", run_in_background=False),
        {"claude-code": (".claude/projects", "**/*.json*"), "claude-code-stream": ("out", "*")},
        {
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
        },
        harbor=("claude_code:ClaudeCode", "mkdir $AGENT/sessions; cp -r ~/.claude/projects $AGENT/sessions"),
    ),
    "gemini-cli": Program(
        "@google/gemini-cli",
        (f"{_GEMINI} -p {FIRST} > $OUT/shop.jsonl", f"{_GEMINI} --resume latest -p {SECOND} >> $OUT/shop.jsonl"),
        _claude_tools("read_file", "run_shell_command", "replace", "write_file")
        | {
            "edit": lambda path, old, new: (
                "replace",
                {"file_path": path, "old_string": old, "new_string": new, "instruction": "Fix the sum."},
            ),
            "delegate": lambda request: ("invoke_agent", {"agent_name": "generalist", "prompt": request}),
            "report": lambda words: ("complete_task", {"result": {"response": words}}),
        },
        {"gemini-cli": (".gemini/tmp", "**/*.json*"), "gemini-cli-stream": ("out", "*")},
        {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": KEY},
        {".gemini/settings.json": json.dumps(_GEMINI_SETTINGS)},
        ("gemini_cli:GeminiCli", "cp ~/.gemini/tmp/*/chats/session-* $AGENT/gemini-cli.trajectory.jsonl"),
    ),
    "qwen-code": Program(
        "@qwen-code/qwen-code",
        (f"qwen -y -p {FIRST}", f"qwen -y --continue -p {SECOND}"),
        _claude_tools("read_file", "run_shell_command", "edit", "write_file")
        | _delegation("agent", "general-purpose", run_in_background=False),
        {"qwen-code": (".qwen/projects", "**/*.json*")},
        {"OPENAI_BASE_URL": f"{URL}/v1", "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "qwen3-coder-plus"},
        {
            ".qwen/settings.json": json.dumps(
                _GEMINI_SETTINGS
                | {"security": {"auth": {"selectedType": "openai"}}, "memory": {"enableManagedAutoMemory": False}}
            )
        },
        ("qwen_code:QwenCode", "cp -r ~/.qwen/projects $AGENT/qwen-sessions"),
    ),
    "opencode": Program(
        "opencode-ai",
        (
            f"printf %s {FIRST} | opencode run --format json > ~/events.jsonl",
            f"printf %s {SECOND} | opencode run --format json --continue >> ~/events.jsonl",
            "for id in $(grep -o 'ses_[0-9A-Za-z]*' $HOME/events.jsonl | sort -u); do "
            "opencode export $id > $OUT/$id.json; done",
        ),
        {
            "read": lambda path: ("read", {"filePath": path}),
            "run": lambda command: ("bash", {"command": command, "description": "Run the tests"}),
            "edit": lambda path, old, new: ("edit", {"filePath": path, "oldString": old, "newString": new}),
            "write": lambda path, text: ("write", {"filePath": path, "content": text}),
        }
        | _delegation("task", "general"),
        {
            "opencode-stream": ("", "events.jsonl"),
            "opencode-export": ("out", "*"),
            "opencode-store": (".local/share/opencode", "opencode.db"),
        },
        {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1", "npm_config_offline": "true"},
        {".config/opencode/opencode.json": json.dumps(_OPENCODE_SETTINGS)},
        ("opencode:OpenCode", "cp ~/events.jsonl $AGENT/opencode.txt"),
    ),
    "pi": Program(
        "@earendil-works/pi-coding-agent",
        (f"pi --model scripted/gpt-4.1 -p {FIRST}", f"pi --model scripted/gpt-4.1 --continue -p {SECOND}"),
        {
            "read": lambda path: ("read", {"path": path}),
            "run": lambda command: ("bash", {"command": command}),
            "edit": lambda path, old, new: ("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}),
            "write": lambda path, text: ("write", {"path": path, "content": text}),
        },
        {"pi": (".pi/agent/sessions", "**/*.jsonl")},
        {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"},
        {".pi/agent/models.json": json.dumps({"providers": {"scripted": _PI_PROVIDER}})},
        ("pi:Pi", "mkdir -p $AGENT/pi/sessions; cp ~/.pi/agent/sessions/*/* $AGENT/pi/sessions"),
    ),
    "copilot-cli": Program(
        "@github/copilot",
        (f"{_COPILOT} -p {FIRST} > ~/events.jsonl", f"{_COPILOT} --continue -p {SECOND} >> ~/events.jsonl"),
        {
            "read": lambda path: ("view", {"path": path}),
            "run": lambda command: ("bash", {"command": command, "description": "Run the tests"}),
            "edit": lambda path, old, new: ("edit", {"path": path, "old_str": old, "new_str": new}),
            "write": lambda path, text: ("create", {"path": path, "file_text": text}),
            "delegate": lambda request: (
                "task",
                {"name": "review", "description": "Review", "prompt": request, "agent_type": "task", "mode": "sync"},
            ),
        },
        {"copilot-cli": (".copilot/session-state", "**/*.json*"), "copilot-cli-stream": ("", "events.jsonl")},
        {
            "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        },
        harbor=("copilot_cli:CopilotCli", "cp ~/events.jsonl $AGENT/copilot-cli.jsonl"),
    ),
    "cline": Program(
        "cline",
        (
            f"cline auth -p openai-compatible -k {KEY} -m claude-sonnet-4-6 -b {URL}/v1",
            f"cline --act --auto-approve true {FIRST}",
        ),
        {
            "read": lambda path: ("read_files", {"files": [{"path": path}]}),
            "run": lambda command: ("run_commands", {"commands": [command]}),
            "edit": lambda path, old, new: ("editor", {"path": path, "old_text": old, "new_text": new}),
            "write": lambda path, text: ("editor", {"path": path, "new_text": text}),
            "delegate": lambda request: ("spawn_agent", {"systemPrompt": "Review.", "task": request}),
        },
        {"cline": (".cline/data/sessions", "**/*.json")},
        {"CLINE_NO_AUTO_UPDATE": "1", "CLINE_TELEMETRY_DISABLED": "1", "CLINE_SESSION_BACKEND_MODE": "local"},
        {".cline/data/settings/global-settings.json": json.dumps({"telemetryOptOut": True})},
        # It goes on with a session only in its interactive screen.
        takes_second_request=False,
    ),
    "inspect": Program(
        "inspect-ai",
        (f"{INSTALLED}/python/bin/python ~/drivers/inspect_task.py {FIRST} {SECOND} $OUT",),
        _claude_tools("read_file", "bash", "edit_file", "write_file")
        | {
            "delegate": lambda request: ("reviewer", {"input": request}),
            "answer": lambda words: ("submit", {"answer": words}),
            "report": lambda words: ("submit", {"answer": words}),
        },
        {"inspect": ("out", "*.eval")},
        {"SCRIPTED_BASE_URL": f"{URL}/v1", "SCRIPTED_API_KEY": KEY},
    ),
    "opentelemetry": Program(
        "pydantic-ai-slim",
        (f"{INSTALLED}/python/bin/python ~/drivers/traced_agent.py {FIRST} {SECOND} $OUT/shop.json",),
        _claude_tools("read_file", "bash", "edit_file", "write_file")
        | {"delegate": lambda request: ("delegate", {"prompt": request})},
        {"opentelemetry": ("out", "*")},
        {"OPENAI_BASE_URL": f"{URL}/v1", "OPENAI_API_KEY": KEY},
    ),
}
