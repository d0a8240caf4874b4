"""How a model judge is set up."""

import os
import re
from typing import Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, field_validator, model_validator

from judge.errors import JudgeError
from judge.records import Record

OPENAI_URL = "https://api.openai.com/v1"
OPENAI_KEY = "OPENAI_API_KEY"
OTHER_KEY = "JUDGE_API_KEY"
SMALLEST_WINDOW = 1024
# Azure needs this one query. Any other could hold a key.
_API_VERSION = re.compile(r"api-version=[\w.-]+")


def usual_endpoint() -> str:
    """Return the address that the OPENAI_* variables are meant for."""
    return (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).strip().rstrip("/")


class ModelSettings(Record):
    """The settings of a model judge.

    They name the key's variable and never hold the key, so they can be stored and sent to workers.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    model: str = Field(min_length=1)
    # Left empty, it is chosen by the provider that recognises the model's name.
    base_url: str = ""
    api_key_env: str | None = None
    context_window: int | None = Field(default=None, ge=SMALLEST_WINDOW)
    temperature: float = Field(default=0.0, ge=0, le=2)
    # None leaves it to the size of the window.
    max_output_tokens: int | None = Field(default=None, ge=1)
    reasoning_effort: str | None = None
    samples: int = Field(default=1, ge=1)
    concurrency: int = Field(default=8, ge=1)
    # Seconds for one attempt, from sending to the last byte.
    timeout: float = Field(default=600.0, gt=0)
    # US dollars: in all, and for a million tokens.
    max_cost: float | None = Field(default=None, ge=0)
    input_price: float | None = Field(default=None, ge=0)
    output_price: float | None = Field(default=None, ge=0)
    cached_price: float | None = Field(default=None, ge=0)

    @field_validator("base_url", mode="before")
    @classmethod
    def _plain_address(cls, value: str | None) -> str:
        if not value:
            return ""
        url = urlsplit(str(value).strip())
        if "@" in url.netloc or (url.query and not _API_VERSION.fullmatch(url.query)):
            raise JudgeError(
                "the base URL is stored, so it cannot hold a login, or any query but api-version: "
                f"put keys in {OTHER_KEY}"
            )
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise JudgeError(f"the base URL must look like http://localhost:8080/v1, not {value!r}")
        # Azure's portal shows the address of the route, not of the API.
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        return url._replace(netloc=url.netloc.lower(), path=path, fragment="").geturl()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise JudgeError("give both --input-price and --output-price, or neither")
        if self.cached_price is not None and self.input_price is None:
            raise JudgeError("--cached-price needs --input-price and --output-price")
        if self.context_window and (self.max_output_tokens or 0) > self.context_window * 3 // 4:
            raise JudgeError("--max-output-tokens leaves no room for a prompt in --context-window")
        if self.api_key_env is not None and not (self.api_key_env.isidentifier() and self.api_key_env.isupper()):
            raise JudgeError("--api-key-env takes the upper-case name of an environment variable, not the key itself")
        return self

    @property
    def address(self) -> str:
        """The base URL without its `api-version`, which has no bearing on answers."""
        return self.base_url.partition("?")[0]

    @property
    def api_version(self) -> str | None:
        return self.base_url.partition("?api-version=")[2] or None

    @property
    def is_usual_endpoint(self) -> bool:
        """Whether the OPENAI_* variables are meant for this one: it is OPENAI_BASE_URL, or else OpenAI."""
        return self.base_url.lower() == usual_endpoint().lower()

    @property
    def key_variable(self) -> str:
        """The name of the environment variable that holds this endpoint's key."""
        return self.api_key_env or (OPENAI_KEY if self.is_usual_endpoint else OTHER_KEY)
