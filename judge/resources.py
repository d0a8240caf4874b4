"""Where the rubrics, prompts and examples that ship with the package are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package; a checkout keeps them at its top, where people look for them.
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

RUBRICS = _ROOT / "rubrics"
PROMPTS = _ROOT / "prompts"
EXAMPLES = _ROOT / "examples"
