"""A hash of all the code that makes a review, so that a new release never serves an old release's facts."""

import hashlib
from functools import cache
from importlib import metadata
from pathlib import Path

from judge.resources import PROMPTS

_PACKAGE = Path(__file__).parent
_STAGES = ("records", "fileio", "readers", "patch", "process", "judging", "study", "pipeline")
_READER_PLUGINS = "judge.readers"
_PARSERS_AND_PRICES = ("tree_sitter*", "unidiff*", "genai_prices*")


@cache
def code_fingerprint() -> str:
    """Hash the code, the prompt templates and the versions of the parsers, price list and reader plug-ins."""
    files = [*sorted(_PACKAGE.glob("*.py")), *sorted(PROMPTS.glob("*.jinja"))]
    files += [path for stage in _STAGES for path in sorted((_PACKAGE / stage).rglob("*.py"))]
    fingerprint = hashlib.sha256()
    for path in files:
        fingerprint.update(path.read_bytes())
    fingerprint.update(" ".join(sorted(_dependencies())).encode())
    return fingerprint.hexdigest()


def _dependencies() -> set[str]:
    # An installed package's folder is named with its version, and listing those is far quicker than reading them.
    site = Path(str(metadata.distribution("unidiff").locate_file("")))
    installed = {path.name for pattern in _PARSERS_AND_PRICES for path in site.glob(f"{pattern}.dist-info")}
    plugins = metadata.entry_points(group=_READER_PLUGINS)
    return installed | {f"{plugin.value}={plugin.dist and plugin.dist.version}" for plugin in plugins}
