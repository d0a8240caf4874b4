"""Every harness's tools and replies in neutral terms."""

from judge.readers.tools.calls import polled_job, to_call
from judge.readers.tools.names import family_of, only_looks
from judge.readers.tools.replies import says_no_such_tool, started_job, unwrap
from judge.readers.tools.results import ToolReply
from judge.readers.tools.shell import shell_call, shell_named
from judge.readers.tools.swe_agent import Window, command_call
