"""The providers that `--model PROVIDER:NAME` names, each with its address and the usual variable of its key."""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from judge.errors import JudgeError

_DATED_VERSION = re.compile(r"api-version=\d")


@dataclass(frozen=True)
class Preset:
    """Where a provider serves OpenAI's chat-completions API, and where its users keep their key."""

    # None where each customer has an address of their own.
    root: str | None
    path: str
    # The variable that takes the place of `root`.
    root_variable: str
    # The first that is set holds the key.
    key_variables: tuple[str, ...]
    needs_key: bool = True
    # Where it serves a model to those who ask for an `api-version` that is a date, if that is not at `path`.
    dated_path: str | None = None

    def base_url(self, model: str) -> str:
        """Return the API's address. Raises JudgeError if only the user knows it, and has not said."""
        root = os.environ.get(self.root_variable, "").strip().rstrip("/") or self.root
        if not root:
            raise JudgeError(f"{self.root_variable} is not set. Set it to your endpoint's address, or give --base-url")
        if "://" not in root and self.root:
            # OLLAMA_HOST is often a bare host, with or without a port.
            usual = urlsplit(self.root)
            has_port = root.rpartition(":")[2].isdecimal()
            root = f"{usual.scheme}://{root}" if has_port or not usual.port else f"{usual.scheme}://{root}:{usual.port}"
        # Users set these variables to the host alone, or to some or all of the path.
        address, mark, query = root.partition("?")
        address = address.rstrip("/").removesuffix("/chat/completions")
        start = address.removesuffix(self.path.rpartition("/")[0])
        if address.endswith(self.path) or (query and urlsplit(start).path):
            return root
        path = self.dated_path.format(model) if self.dated_path and _DATED_VERSION.match(query) else self.path
        return start + path + mark + query

    def key_variable(self) -> str | None:
        """Return the name of the variable to read the key from, or None if there is no key and none is needed."""
        default = self.key_variables[0] if self.needs_key else None
        return next((name for name in self.key_variables if os.environ.get(name)), default)


PRESETS = {
    "anthropic": Preset("https://api.anthropic.com", "/v1", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",)),
    "gemini": Preset(
        "https://generativelanguage.googleapis.com",
        "/v1beta/openai",
        "GOOGLE_GEMINI_BASE_URL",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
    "azure": Preset(
        None, "/openai/v1", "AZURE_OPENAI_ENDPOINT", ("AZURE_OPENAI_API_KEY",), dated_path="/openai/deployments/{}"
    ),
    "openrouter": Preset("https://openrouter.ai", "/api/v1", "OPENROUTER_BASE_URL", ("OPENROUTER_API_KEY",)),
    "deepseek": Preset("https://api.deepseek.com", "/v1", "DEEPSEEK_BASE_URL", ("DEEPSEEK_API_KEY",)),
    "groq": Preset("https://api.groq.com", "/openai/v1", "GROQ_BASE_URL", ("GROQ_API_KEY",)),
    "ollama": Preset("http://localhost:11434", "/v1", "OLLAMA_HOST", ("OLLAMA_API_KEY",), needs_key=False),
}
