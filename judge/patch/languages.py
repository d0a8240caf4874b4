"""Which language a file is written in."""

_EXTENSIONS = {
    "python": "py pyi",
    "java": "java",
    "kotlin": "kt kts",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts mts cts tsx",
    "go": "go",
    "rust": "rs",
    "c": "c h",
    "cpp": "cc cpp cxx hh hpp hxx",
    "csharp": "cs",
    "ruby": "rb",
    "php": "php",
}


def language_of(path: str) -> str | None:
    """The name of the file's language, if its symbols can be read."""
    extension = path.rpartition(".")[2]
    return next(
        (name for name, extensions in _EXTENSIONS.items() if "." in path and extension in extensions.split()), None
    )
