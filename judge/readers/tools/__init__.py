"""Every harness's tools and replies in neutral terms."""

from judge.readers.tools.calls import asks_user, polled_job, to_call
from judge.readers.tools.replies import ToolReply, started_job, unwrap
from judge.readers.tools.shell import shell_call
from judge.readers.tools.swe_agent import Window, command_call
