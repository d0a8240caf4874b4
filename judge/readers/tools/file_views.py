"""A file as a reading tool showed it, in the one form that later stages know: that of `cat -n`."""

import re

# What OpenCode and Roo Code put before and after the lines.
_OPENING = (
    r"<file>\n|<path>.*</path>\n<type>file</type>\n<content>\n|File: .*\n(?=\s*\d+ \| )"
    r"|(?:<files>\n)?<file><path>.*</path>\n<content[^<>\n]*>\n"
)
_CLOSINGS = ("\n</content>", "\n</file>")
# What stands between a line's number and its text, by tool.
_SEPARATORS = {"read": r":|\|", "read_file": r" \|", "read_files": r" \|", "view": r"\."}


def with_plain_numbers(tool: str, output: str) -> str:
    """Return the output with a tab after each line's number. One that is not numbered throughout stays as it is."""
    if tool not in _SEPARATORS:
        return output
    opening = re.match(_OPENING, output)
    body = output[opening.end() :] if opening else output
    for closing in _CLOSINGS if opening else ():
        body = body.partition(closing)[0]
    lines, numbered = body.split("\n"), re.compile(rf" *(\d{{1,9}})(?:{_SEPARATORS[tool]})(?: |$)")
    shown: list[str] = []
    first_number = 0
    for line in lines:
        if not (found := numbered.match(line)) or (shown and int(found[1]) != first_number + len(shown)):
            break
        first_number = first_number or int(found[1])
        shown.append(f"{int(found[1]):6}\t{line[found.end() :]}")
    # Only the tool's notes, such as where the file ends, may follow.
    notes = lines[len(shown) :]
    is_numbered = shown and all(not note or note.startswith(("(", "[")) for note in notes)
    return "\n".join(shown + notes) if is_numbered else output
