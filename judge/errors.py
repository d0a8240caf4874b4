"""The errors that are shown to users without a traceback."""


class JudgeError(Exception):
    """Work cannot start or go on. The message names the cause and, where there is one, the way out."""


class TemporaryFileError(OSError):
    """The temporary folder is full or cannot be written. It is no `JudgeError`, so no input is skipped as damaged."""
