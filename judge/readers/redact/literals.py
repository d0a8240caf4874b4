"""Whether the text after a name such as `password` is a secret, or is ordinary code.

A password can be any word, while `key` and `token` mostly name harmless things. So the more plainly the name says
"secret", and the more surely the value is a literal, the less the value has to look like one.
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from judge.readers.redact.shapes import LONGEST_VALUE

MASK = "[REDACTED]"

# `secret`: the name can mean little else. `maybe`: it often does, as `token` and `MAPS_KEY`. `key`: it seldom does.
Meaning = Literal["secret", "maybe", "key"]

# These match the end of a name whose words are joined by spaces.
_SECRET_NAME = (
    r"(?:pass ?(?:word|wd|phrase|code)|[a-z]{2} (?:pass|pwd|pw)|secret"
    r"|(?:api|access|account|secret|private|auth|signing|encryption|master|license|subscription) ?key"
    r"|(?:api|access|auth|refresh|bearer|bot|private|secret) ?token)(?: base| value)?$"
)
_MAYBE_NAME = r"(?:token|\bauth|authorization|\bcreds?|credentials?|\bpass|\bpwd|\w key)$"
_HARMLESS_NAME = (
    r"\b(?:cache|sort|primary|foreign|public|pub|publishable|partition|idempotency|object|row|hash|commit|gpg|host"
    r"|page|next|continuation|cancel|sync|first|second|last|compiler|render) (?:key|token|pass)$"
    r"| (?:ids?|name|file|path|dir|url|uri|type|hash|sha\d*|digest|fingerprint|commit|ref|version|prefix|chars|arn)$"
)
# A reference to a value that is kept elsewhere, or a gap where one should go.
_REFERENCES = (
    r"\$(?:[A-Z_][A-Z\d_]*|[a-z_]+|pass\w+\d|[a-z]+(?:[A-Z][a-z]+)+|\d|env:\w+)|%\w+%|@\w+@",  # $TOKEN, %TOKEN%
    r"\$\([a-z]+(?:\)| .*)?|\$\{.*|\{\{.*|.*\{\{ .*",  # $(cat file), ${TOKEN}, {{ token }}
    r"[A-Za-z_:/ -]*+(?>(?:(?:%[sdrv]\b|%\(\w+\)s|[$#]?\{[\w.\[\]]*+(?:\}|$))[A-Za-z_:/ -]*+)+)",  # key-%s, key-{name}
    r"<[\w -]*>?|[\W_xX]*|[\w-]{0,20}(?:\.\.\.|…|\*{3,})[\w-]{0,8}",  # <your key>, xxxx, sk-...
    r"x-oauth-basic",  # What GitHub takes for a password when the user's name is a token.
)
# What tests, documentation and type hints put where a secret would be. A word goes before any that it starts with.
_STOCK_WORDS = (
    r"password|passwd|pass|pwd|pw|secret|token|key|api|access|auth|test|dummy|fake|mock|example|sample"
    r"|placeholder|changeme|redacted|hidden|your|my|some|the|new|old|other|wrong|bad|invalid|valid|here|none|not|no|user"
    r"|foo|bar|baz|value|true|false|null|nil|undefined|empty|required|optional|string|str|bytes|text|any|"
    r"boolean|bool|number|int|default|base64|sha256|utf8|x{3}"
)
_MADE_UP = r"(?<![a-z])(?:dummy|fake|mock|tests?|testing|example|sample|placeholder|your|hashed|redacted)(?![a-z])"
_CODE = r"[&*!@:]?[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*"
# What ends a value that has no quotes: a space, a quote, a closing tag, or the next field of a list or a query.
_BARE_END = r"""[\s"'`\\]|</|[,;&][\w ]{1,30}[=:]"""
# A setting has a line to itself, or a string, as it does after `echo`.
_START_OF_LINE = r"""(?:(?:\n|\\n|\A)[ \t\d+→-]*|["'])\Z"""
# What a search puts before a line of a file of settings.
_FOUND_IN_SETTINGS = r"\.(?:env[\w.]*|ini|cfg|conf|cnf|properties|ya?ml|txt|log)[:-](?:\d+[:-])?[ \t-]*\Z"
# What comes before a `name=value` that is a word of a command or of a message: `-o user=me,` or `user=me `.
_SURELY_BEFORE_A_WORD = (
    r"""(?:\s|\A)--?[A-Za-z][\w-]*+[ =]["']?(?>(?:[\w.]++=[^\s,]*+,)*)\Z""",
    r"[\w.]=[^\s,(]*[^\s,(;] \Z",
)
# The same, where code that is written without spaces could also stand.
_LIKELY_BEFORE_A_WORD = (
    r"\b(?!(?i:lambda|var|let|const|set|and|or|not|where|if|on) \Z)(?:[A-Za-z]++|[A-Z]++:) \Z",  # A word.
    r"(?:\n|\\n|\A)[ \t]*+(?:- |\d++: )\Z",  # The start of an item of a list, or of a numbered line.
    r"[^\s(,\[{]\s*?\n[+-]?[ \t]++\Z",  # An indent, below a line that opens no list of arguments.
)
# What follows such a word: no operator or bracket, but perhaps a further field.
_AFTER_A_WORD = r"""\Z|["'`\\]|\s++(?![-+*/%=<>?]+(?:\s|\Z)|[),]|(?:if|or|and)\s)|[,;&] ?[\w. ]{1,30}="""
# The stock words that people also give to real databases.
_COMMON_PASSWORDS = ("secret", "changeme", "example", "test", "default")
_END_OF_LINE = r"""\s*(?:\Z|#|\\n)|["']"""
_PLAIN_WORD = r"[A-Za-z\d][\w!@#%^*-]*"
_NAME_REACH = 80


class _Place(NamedTuple):
    """The text around a value that has no quotes."""

    before: str
    name: str
    separator: str
    after: str


def is_reference(value: str) -> bool:
    """Return whether the value only stands for a secret, as `$TOKEN`, `{password}`, `<key>` and `****` do."""
    if MASK[:-1] in value:
        return True
    return bool(re.fullmatch("|".join(_REFERENCES), value[:LONGEST_VALUE])) and not _is_long_and_mixed(value)


def looks_random(value: str) -> bool:
    """Return whether the value looks generated, and not like words that a person joined."""
    value = value[:LONGEST_VALUE]
    if len(value) < 12 or " " in value or not re.search(r"[A-Za-z]", value):
        return False
    runs = re.findall(r"[A-Za-z\d]{8,}", value)
    mixed = (run for run in runs if not run.isalpha())
    if any(len(re.findall(r"\d+", run)) > 1 or len(re.findall(r"\d", run)) > 3 for run in mixed):
        return True
    in_words = sum(map(len, re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}", value)))
    return any(len(run) >= 16 for run in runs) and in_words < 0.7 * len(value)


def secret_span(match: re.Match[str], is_assigned: bool) -> tuple[int, int] | None:
    """Return where the secret lies, in a match with the groups `name`, `quote` and `value`. None if it is no secret."""
    text, start = match.string, match.start("value")
    lead = text[max(0, match.start() - _NAME_REACH) : match.start()]
    before = lead.rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.")
    name = lead[len(before) :] + match["name"]
    meaning = _meaning(name, follows_a_secret_word=before.lower().endswith(("api ", "secret ", "access ")))
    if not meaning:
        return None
    ending = rf"(?<!\\){re.escape(match['quote'])}|[\r\n]" if match["quote"] else _BARE_END
    found = re.search(ending, match["value"])
    value = match["value"][: found.start()] if found else match["value"]
    is_cut = not found and len(value) == LONGEST_VALUE
    separator = text[match.end("name") : match.start("quote") if match["quote"] else start]
    if match["quote"]:
        # With no closing quote, this one closed a string, as in `input("Password: ")`.
        is_literal = bool(found or is_cut) and not _is_after_string(match["value"])
        is_secret = is_literal and _is_quoted_secret(name, meaning, separator, value, is_assigned)
    else:
        value = value.rstrip(",;.:)]}>")
        place = _Place(before, name, separator, match["value"][len(value) :])
        is_secret = _is_bare_secret(place, meaning, value)
        if meaning == "secret" and not is_secret:
            # Here the next line counts too, since it may close a call.
            end = start + len(value)
            is_secret = _is_password_in_text(place._replace(after=text[end : end + _NAME_REACH]), value)
    if not is_secret:
        return None
    if is_cut:
        found = re.compile(ending).search(text, start)
        return start, found.start() if found else len(text)
    return start, start + len(value)


def _is_quoted_secret(name: str, meaning: Meaning, separator: str, value: str, is_assigned: bool) -> bool:
    # A flag, a setter and a variable of the environment are followed by their values, and not by a next item.
    takes_a_value = re.search(r"^--|(?:^|\.)set[A-Z_]\w*$", name) or (name.isupper() and not value.isupper())
    is_told = meaning == "secret" and separator.strip() in ("is", "is:")
    if _is_secret(value, meaning, is_literal=is_assigned or bool(takes_a_value) or is_told):
        return True
    return separator == "=" and _is_for_a_program(name) and _is_common_password(name, meaning, value)


def _is_bare_secret(place: _Place, meaning: Meaning, value: str) -> bool:
    before, name, separator, _ = place
    is_literal = _is_setting(place)
    # An indented `password: hashedWord` may be a field in code, which `PASSWORD=hashedWord` is not.
    may_be_variable = not is_literal or separator == " = " or (":" in separator and before.endswith((" ", "\t")))
    if _is_expression(value, is_literal) or (may_be_variable and _is_variable(value)):
        return False
    is_surely_literal = not may_be_variable or (is_literal and _is_for_a_program(name))
    return _is_secret(value, meaning, is_literal) or (is_surely_literal and _is_common_password(name, meaning, value))


def _is_password_in_text(place: _Place, value: str) -> bool:
    """Return whether a plain word is a password because it stands in a command, a connection string or a message."""
    before, name, separator, after = place
    if name.startswith(("self.", "this.")) or value.lower() in name.lower() or not re.fullmatch(_PLAIN_WORD, value):
        return False
    if not (_is_secret(value, "secret", is_literal=True) or _is_common_password(name, "secret", value)):
        return False
    ends_line = bool(re.match(r"\.?[ \t\r]*(?:\n|\Z|#)", after))
    if re.search(_FOUND_IN_SETTINGS, before):
        return separator.strip() in ("=", ":") and ends_line
    if separator != "=":
        # A note for people: `**Password:** word`, or `User: me, Password: word`.
        follows_user = name == "Password" and re.search(r"(?:User\w*|Login|Email): \S+,? \Z", before)
        return ":" in separator and ends_line and bool("**" in separator or follows_user)
    # A query or a connection string goes on with its next field. Code that is so dense has no capital there.
    if re.match(r"&\w+=" if name[0].islower() else r"[&;] ?[\w ]{1,30}=", after):
        return True
    openings = _SURELY_BEFORE_A_WORD + (() if _is_variable(value) else _LIKELY_BEFORE_A_WORD)
    return bool(re.match(_AFTER_A_WORD, after)) and any(re.search(opening, before) for opening in openings)


@lru_cache(maxsize=4096)
def _meaning(name: str, follows_a_secret_word: bool) -> Meaning | None:
    """Return how plainly the name says that its value is secret, or None if it does not."""
    words = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()
    words = re.sub(r"(password|secret|api key)s$", r"\1", words)
    if words == "key" and follows_a_secret_word:
        return "secret"
    # Test runners print PASS before a test's name, and encoded data holds any two letters.
    if re.search(_HARMLESS_NAME, words) or name == "PASS" or re.search(r"\d\w*(?i:(?<!_)pwd?)$", name):
        return None
    if re.search(_SECRET_NAME, words):
        return "secret"
    # The last case is a secret's name with more after it, such as API_KEY_STAGING.
    if re.search(_MAYBE_NAME, words) or re.search(r"\b(?:password|secret|api key|token) ", words):
        return "maybe"
    return "key" if words == "key" else None


def _is_secret(value: str, meaning: Meaning, is_literal: bool) -> bool:
    if is_reference(value) or _is_address(value):
        return False
    if meaning == "key":
        return _is_long_and_mixed(value) and looks_random(value)
    if meaning == "maybe":
        is_uuid = re.fullmatch(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", value)
        return looks_random(value) or bool(is_uuid) or (is_literal and _is_like_a_password(value))
    if re.fullmatch(rf"(?>(?:(?>{_STOCK_WORDS})|[ _.-]|ing)*)\d?", value, re.IGNORECASE):
        return False
    if re.search(_MADE_UP, value.lower()) and not re.search(r"\d", value):
        return False
    if not is_literal:
        if re.fullmatch(r"[a-z]+\d{0,3}(?:[_-][a-z]+\d{0,3})+", value):
            return False
        has_more_than_letters = re.search(r"[A-Za-z].*\d|\d.*[A-Za-z]|^\d+$|[A-Za-z][!@#$%^&*]+[A-Za-z]", value)
        return looks_random(value) or (len(value) >= 6 and " " not in value and bool(has_more_than_letters))
    # The name of a variable or field, or a label for people.
    is_name = re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|[_-][a-z_-]+|[A-Za-z]+(?:\.[A-Za-z_]+){2,}", value)
    is_label = " " in value and not re.fullmatch(r"[a-z]+(?: [a-z]+){3,}|\S*\d\S*(?: \S+)*", value)
    return len(value) >= 4 and not is_name and not is_label


def _is_common_password(name: str, meaning: Meaning, value: str) -> bool:
    """Return whether the value is a stock word that serves as a password, and does not just repeat the name."""
    is_password = meaning == "secret" and re.search("pass|pw", name.lower())
    return bool(is_password) and value in _COMMON_PASSWORDS and value not in name.lower()


def _is_for_a_program(name: str) -> bool:
    """Return whether the name is that of a flag or of a variable of the environment."""
    return name.isupper() or name.startswith("--")


def _is_like_a_password(value: str) -> bool:
    """Return whether the value mixes letters and digits as people's passwords do, and names and words do not."""
    if len(value) < 8 or " " in value or re.search(_MADE_UP, value.lower()):
        return False
    return bool(re.search(r"[A-Za-z]{2}", value) and re.search(r"\d{3}|[A-Za-z]\d+[A-Za-z]|\d[!#$%&*]", value))


def _is_long_and_mixed(value: str) -> bool:
    """Return whether the value has a long run of small letters, capitals and digits, which no hash has."""
    runs = re.findall(r"[A-Za-z\d]{16,}", value[:LONGEST_VALUE])
    return any(all(re.search(kind, run) for kind in ("[a-z]", "[A-Z]", r"\d")) for run in runs)


def _is_address(value: str) -> bool:
    """Return whether the value is a path or a URL, which says where a secret is kept."""
    is_path = re.match(r"[~.]{0,2}/|[A-Z]:\\|\$\w+/", value) or re.search(r"\.(?:py|json|pem|key|txt|ya?ml)\b", value)
    return "://" in value or (bool(is_path) and not _is_long_and_mixed(value))


def _is_after_string(text: str) -> bool:
    """Return whether the text reads as code after a closing quote, as it does in `"password=" + word + "&"`."""
    return bool(re.match(r"[,;)\]}+%.]+(?:\s|$)|\+[\w.]+\+|\.\w+\(", text))


def _is_setting(place: _Place) -> bool:
    """Return whether a value with no quotes stands where code cannot, so that even a plain word is a literal."""
    before, name, separator, after = place
    if separator == ">":
        return before.endswith("<") and after.startswith("</")
    if separator == "=":
        is_variable = name.isupper() and not after.startswith((",", ")"))
        is_query_field = before.endswith(("?", "&", ";"))
        # Code indents its assignments, and a file of properties does not.
        is_property = _is_whole_line(before, after) and not before.endswith(" ") and not name.startswith("self.")
        return is_variable or is_query_field or is_property or name.startswith("-")
    if separator == " = ":
        # As in an INI file, where a line starts at the margin or after a listing's number.
        is_indented = re.search(r"(?: |(?<!\d)\t)\Z", before)
        return _is_whole_line(before, after) and not is_indented and not name.startswith(("self.", "this."))
    if separator.strip().endswith(":"):
        return _is_whole_line(before, after) or "value" in separator
    return name.startswith("--") and not separator.strip()


def _is_whole_line(before: str, after: str) -> bool:
    return bool(re.search(_START_OF_LINE, before) and re.match(_END_OF_LINE, after))


def _is_expression(value: str, is_setting: bool) -> bool:
    """Return whether a value with no quotes is a call, an attribute or another expression."""
    if re.match(rf"[(\[{{<>=|-]|{_CODE}(?:[(\[<{{}}]|=[^=])", value):
        # A generated password may hold a bracket too.
        return not (is_setting and re.search(r"\d", value) and re.search(r"[!@#%^]|[A-Za-z]\d+[A-Za-z]", value))
    return bool(re.search(r"\.|::|->", value) and re.fullmatch(_CODE, value)) and not looks_random(value)


def _is_variable(value: str) -> bool:
    """Return whether the value is named as variables and types are: words joined, or capitals."""
    is_name = re.fullmatch(r"_*[A-Za-z][a-z]*(?:_[a-z]+|[A-Z][a-z]+)+\d?|[A-Z_]+\d?", value)
    return bool(is_name) and not looks_random(value)
