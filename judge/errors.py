"""The one error that is shown to users without a traceback."""


class JudgeError(Exception):
    """Work cannot start or go on. The message names the cause and, where there is one, the way out."""
