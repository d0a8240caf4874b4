"""A long text in the form in which it is sent."""

import json
from functools import cached_property


class EncodedText:
    """A text as a JSON string, which goes from a worker into a request as it is. `str` decodes it, if need be."""

    def __init__(self, text: str) -> None:
        self.json = json.dumps(text).encode()
        self._chars = len(text)

    def __len__(self) -> int:
        return self._chars

    def __str__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        return str(json.loads(self.json))
