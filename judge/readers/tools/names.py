"""What each tool does, by its name."""

import re
from functools import lru_cache

from judge.fileio import Json
from judge.fileio.values import as_object, first

# Tool names without case, hyphens or underscores, by what the tool does.
_TOOLS = {
    "shell": "bash shell sh powershell pwsh cmd terminal executebash execcommand runshellcommand shellcommand "
    "localshell container.exec bashcommand bashsession runcommand runcommands executecommand runterminalcmd "
    "runinterminal run monitor",
    "python": "python executeipythoncell runipython ipython",
    "editor": "strreplaceeditor strreplacebasededittool fileeditor texteditor edittool editor",
    "read": "read readfile readfiles view viewfile openfile readtextfile notebookread",
    "search": "grep rg glob find ls list listdir listdirectory listfiles searchfilecontent grepsearch globsearch "
    "searchfiles grepfiles codebasesearch searchcodebase readmanyfiles ckg findfile searchdir searchfile filesearch "
    "semsearch semanticsearch listcodedefinitionnames lsp",
    "edit": "create insert edit multiedit write writefile writetofile createfile editfile replace strreplace "
    "replaceinfile applydiff insertcontent searchandreplace searchreplace notebookedit editnotebook jsonedittool",
    "patch": "applypatch patch",
    "delete": "delete deletefile",
    "note": "think todowrite todoread writetodos updatetodos readtodos updatetodolist updatetodo updateplan createplan "
    "tasktracker tasktracking sequentialthinking taskcreate taskupdate tasklist taskget enterplanmode planenter "
    "savememory updatetopic todolist trackercreatetask trackerupdatetask reportintent reportprogress reportfindings "
    "updatecurrentstep actmoderespond focuschain summarizetask condense creategoal updategoal storememory",
    # The reply to these is the user's.
    "question": "askuserquestion askuser askquestion requestuserinput question askfollowupquestion exitplanmode "
    "planexit planmoderespond planmoderesponse",
    "submit": "submit finish taskdone taskcomplete marktaskcomplete attemptcompletion completetask submitandexit",
    # These wait for a running command, or type into it.
    "poll": "writestdin bashoutput taskoutput readbash writebash readpowershell writepowershell wait await awaitshell "
    "readbackgroundoutput readcommandoutput",
    "delegate": "task agent subagent spawnagent delegate delegatetoagent invokeagent generalist codebaseinvestigator "
    "newtask usesubagents",
    # These neither change files nor run code.
    "other": "webfetch websearch googlewebsearch fetch fetchwebcontent web.run webrun codesearch browse "
    "browseinteractive browser browseraction toolsearch skill useskill activateskill slashcommand killshell killbash "
    "stopbash stoppowershell taskstop viewimage zoomimage imagegeneration waitagent closeagent resumeagent "
    "interruptagent followuptask sendinput sendmessage writeagent sql sessionstoresql switchmode enterworktree "
    "exitworktree croncreate crondelete cronlist schedulewakeup loopwakeup sleep pushnotification teamcreate "
    "teamdelete structuredoutput accessmcpresource generateimage clihelp requestpermissions",
}
_FAMILIES = {tool: family for family, tools in _TOOLS.items() for tool in tools.split()}
# Tools that users add have any name. By its words, one may only look something up, or work on an issue tracker.
_LOOKS_UP = {"get", "list", "read", "search", "find", "fetch", "lookup", "view", "describe", "resolve"}
_ACTS = {"and", "run", "exec", "execute", "write", "edit", "replace", "update", "apply", "test", "tests", "conflict"}
_TRACKER = {"issue", "issues", "comment", "comments", "ticket"}
# Kinds of subagent that the harness gives no tool to edit with.
_LOOKING_AGENTS = {"explore", "explorer", "plan", "codebase_investigator", "claude-code-guide", "cli_help"}


@lru_cache(maxsize=1024)
def family_of(tool: str) -> str:
    """Return a key of `_TOOLS`, or `unknown`."""
    bare = tool.rpartition("__")[2].removeprefix("functions.").removesuffix("ToolCall")
    if family := _FAMILIES.get(bare.lower().replace("_", "").replace("-", "")):
        return family
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+", bare)}
    return "other" if words & (_LOOKS_UP | _TRACKER) and not words & _ACTS else "unknown"


def only_looks(tool: str, arguments: Json) -> bool:
    """Return whether a call starts a kind of subagent that reads and searches, but does not edit."""
    agent = first(as_object(arguments), "subagent_type", "agent_type", "agent_name") or tool
    return str(agent).lower() in _LOOKING_AGENTS
