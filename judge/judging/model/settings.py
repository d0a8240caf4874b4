"""How a model judge is set up."""

import os
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, field_validator, model_validator

from judge.errors import JudgeError
from judge.records import Record

OPENAI_URL = "https://api.openai.com/v1"
OPENAI_KEY = "OPENAI_API_KEY"
OTHER_KEY = "JUDGE_API_KEY"
SMALLEST_WINDOW = 1024


def _usual_endpoint() -> str:
    return (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).strip().rstrip("/")


class ModelSettings(Record):
    """The settings of a model judge.

    They name the key's variable and never hold the key, so they can be stored and sent to workers.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    model: str = Field(min_length=1)
    # Filled in from OPENAI_BASE_URL, or else with OpenAI's address. Stays empty for a model that runs in this process.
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

    @model_validator(mode="before")
    @classmethod
    def _choose_endpoint(cls, given: dict[str, Any]) -> dict[str, Any]:
        model = str(given.get("model"))
        names_a_file = model == "local" or model.startswith("hf:") or model.lower().endswith(".gguf")
        return given | {"base_url": given.get("base_url") or ("" if names_a_file else _usual_endpoint())}

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, value: str) -> str:
        if not value:
            return value
        url = urlsplit(value.strip())
        if "@" in url.netloc or url.query:
            raise JudgeError(f"the base URL is stored, so it cannot hold a login or a query: put keys in {OTHER_KEY}")
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise JudgeError(f"the base URL must look like http://localhost:8080/v1, not {value!r}")
        return f"{url.scheme}://{url.netloc.lower()}{url.path.rstrip('/')}"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise JudgeError("give both --input-price and --output-price, or neither")
        if self.context_window and (self.max_output_tokens or 0) > self.context_window * 3 // 4:
            raise JudgeError("--max-output-tokens leaves no room for a prompt in --context-window")
        if self.api_key_env is not None and not (self.api_key_env.isidentifier() and self.api_key_env.isupper()):
            raise JudgeError("--api-key-env takes the upper-case name of an environment variable, not the key itself")
        return self

    @property
    def is_usual_endpoint(self) -> bool:
        """Whether the OPENAI_* variables are meant for this one: it is OPENAI_BASE_URL, or else OpenAI."""
        return self.base_url.lower() == _usual_endpoint().lower()

    @property
    def key_variable(self) -> str:
        """The name of the environment variable that holds this endpoint's key."""
        return self.api_key_env or (OPENAI_KEY if self.is_usual_endpoint else OTHER_KEY)
