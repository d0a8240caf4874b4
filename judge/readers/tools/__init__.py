"""Every harness's tools and replies in neutral terms."""

from judge.readers.tools.calls import polled_job, to_call
from judge.readers.tools.commands import Window, command_call
from judge.readers.tools.replies import Reply, started_job, unwrap
from judge.readers.tools.shell import shell_call

__all__ = ["Reply", "Window", "command_call", "polled_job", "shell_call", "started_job", "to_call", "unwrap"]
