"""Where secrets stand in text: tokens that their prefix gives away, and values beside a name that says "secret".

The kinds follow the default rules of the gitleaks scanner. Every repeat is bounded or cannot restart inside itself,
so that each pattern takes linear time.
"""

from typing import Literal, NamedTuple

# How to tell a secret from code, once a pattern has matched:
#   `certain`   the value is one;
#   `filled`    it is one unless it stands for a value kept elsewhere, as `$PASSWORD` does;
#   `random`    it is one if it looks generated;
#   `assigned`  it is given to the group `name`, which decides how much it must look like one;
#   `beside`    it only follows that name, as it may in a list or a sentence, so more is asked of it.
Test = Literal["certain", "filled", "random", "assigned", "beside"]


class Shape(NamedTuple):
    """One way in which a secret is written. The group `value` is the secret, or else the whole match is."""

    source: str
    pattern: str
    # With `{}` for a secret of 40 letters and digits, so that no scanner finds one in this file.
    example: str
    test: Test = "certain"


_TOKENS = (
    Shape(
        "OpenAI, Anthropic",
        r"sk-(?<![\w-]sk-)(?=[\w-]{0,200}?\d)(?:(?:ant|proj|or|svcacct|admin|lf)-[\w-]{20,}|[A-Za-z0-9]{20,})",
        "sk-{}",
    ),
    Shape("Stripe", r"\b(?:[sr]k_(?:live|test|prod)|whsec)_[A-Za-z0-9]{16,}", "sk_live_{}"),
    Shape("GitHub", r"\bgh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}", "ghp_{}"),
    Shape("GitLab", r"gl(?:pat|ptt|rt|dt|oas)-[\w-]{20,}", "glpat-{}"),
    Shape("Hugging Face", r"\b(?:hf|api_org)_[A-Za-z0-9]{30,}", "hf_{}"),
    Shape("Groq, xAI, Perplexity, Replicate", r"(?:gsk_|xai-|pplx-|\br8_)[A-Za-z0-9]{37,}", "gsk_{}"),
    Shape("npm, RubyGems", r"(?:npm|rubygems)_[A-Za-z0-9]{36,}", "npm_{}"),
    Shape("PyPI", r"pypi-AgE[\w-]{40,}", "pypi-AgE{}"),
    Shape("Docker Hub, Linear, Shopify", r"\b(?:dckr_pat|lin_api|shp(?:at|ca|pa|ss))_[\w-]{27,}", "dckr_pat_{}"),
    Shape("DigitalOcean, Databricks, Grafana", r"\b(?:do[opr]_v1_|dapi|glsa_)[A-Za-z0-9]{32,}\w*", "dop_v1_{}"),
    Shape("Vault, SendGrid", r"\b(?:hv[sb]|SG\.[\w-]{22})\.[\w-]{40,}", "hvs.{}"),
    Shape("Atlassian, age", r"\b(?:ATATT3|AGE-SECRET-KEY-1)[\w=-]{40,}", "ATATT3{}"),
    Shape("Slack", r"(?:xox[abeprs]|xapp-\d)-[A-Za-z0-9-]{20,}", "xoxb-{}"),
    Shape("Slack's webhooks", r"hooks\.slack\.com/\w{1,20}/(?P<value>[\w/]{40,})", "hooks.slack.com/services/{}"),
    Shape("Discord's webhooks", r"/api/webhooks/\d{1,30}/(?P<value>[\w-]{40,})", "discord.com/api/webhooks/1/{}"),
    Shape("AWS", r"\bA[KS]IA[A-Z0-9]{16}\b|\bABSK[A-Za-z0-9+/]{40,}=*", "ABSK{}"),
    Shape("Google", r"AIza[\w-]{35}|\b(?:GOCSPX-|ya29\.)[\w-]{28,}", "GOCSPX-{}"),
    Shape("JSON Web Tokens", r"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}", "eyJ{}.eyJ{}.{}"),
)

# A value is judged by this much of its start.
LONGEST_VALUE = 256
_GAP = r"[ \t]{0,40}+"
# A line break, also as JSON writes it, with what a diff or a numbered listing puts before the next line.
_BREAK = r"(?:\r?\n|\\n)(?:[ ]{0,9}+\d{1,9}+[ \t:→-])?[ \t+-]{0,60}+"
# A quote is escaped where the text is itself inside a string.
_QUOTE = r"""\\{0,3}["'`]"""
_OPENING = rf"(?:[rbuRBU@]|Some\(|\w{{0,20}}Str(?:ing)?\()?(?P<quote>{_QUOTE})"
# Where the value ends is worked out later, as it depends on the quote.
_REST_OF_LINE = rf"(?P<value>\S[^\r\n]{{0,{LONGEST_VALUE - 1}}})"
_VALUE = rf"(?:{_OPENING})?{_REST_OF_LINE}"
_QUOTED_VALUE = _OPENING + _REST_OF_LINE
NAME_WORDS = (
    "password", "passwd", "passphrase", "passcode", "pass", "pwd", "pw", "secret", "token", "key", "credentials",
    "credential", "creds", "authorization", "auth",
)  # fmt: skip
_NAME_WORD = "|".join(form for word in NAME_WORDS for form in (word, word.title(), word.upper()))
# The end of a name, from the word that may make it a secret's.
_NAME = rf"(?P<name>(?:{_NAME_WORD})s?(?:[_A-Z\d-][\w-]{{0,30}}+)?)"
_END_OF_NAME = rf"(?:{_QUOTE}\]?|\*\*)?"
_TYPE = r"(?::[ ]?[\w&'\[\]|. ]{1,30}?|[ ]string|\[\d{0,4}\])?"
_WORD = r"""["']?(?P<value>[^\s"'`\\]{1,256}+)"""
# A command goes on in the next line after a backslash.
_IN_COMMAND = r"\b(?:[^\n|;&]|\\\n){0,200}?[ ]"
# The value of an option, which is not the next option.
_ARGUMENT = r"""["']?(?P<value>[^\s"'`\\;|&<>-][^\s"'`\\]{0,255}+)"""
# Any options that come first. Without their dash, the words after a program's name may be a sentence about it.
_OPTIONS = r"[ ](?:-[^\n|;&]{1,200}?[ ])?"
_ECHO = r"""echo[ ](?:-n[ ])?["']?"""
_PIPED = r"""(?P<value>[^\s"'`\\|]{1,256}+)["']?[ ]?\|[ ]?"""

# Each of these begins with `_NAME`.
NAMED_SHAPES = (
    Shape(
        "code",
        rf"{_NAME}{_END_OF_NAME}{_TYPE}{_GAP}(?:[:?!=]?==?|=>){_GAP}(?:\({_BREAK}|\[)?{_QUOTED_VALUE}",
        'api_key: str = "{}"',
        "assigned",
    ),
    Shape(
        "settings, JSON, YAML, headers",
        rf"{_NAME}{_END_OF_NAME}{_GAP}(?:[:?]?=|:(?:\*\*|-)?){_GAP}{_VALUE}",
        "password: {}",
        "assigned",
    ),
    Shape(
        "YAML blocks",
        rf"{_NAME}:[ ][>|]-?{_BREAK}(?![^\s:]{{0,999}}+[ :]){_VALUE}",
        "password: >-\n  {}",
        "beside",
    ),
    Shape("XML", rf"{_NAME}>(?=[^<\s]{{1,999}}+</){_VALUE}", "<password>{}</password>", "assigned"),
    Shape(
        "Kubernetes, .NET",
        rf"{_NAME}{_END_OF_NAME},?(?:{_BREAK}|[ ])(?:{_QUOTE})?"
        rf"(?i:value|default){_END_OF_NAME}{_GAP}[:=]{_GAP}{_VALUE}",
        "- name: DB_PASSWORD\n  value: {}",
        "assigned",
    ),
    Shape(
        "arguments",
        rf"{_NAME}(?:{_QUOTE}(?:,|\)[ ](?:or|\|\||\?\?))|\(|[ ](?:\|\||\?\?)){_GAP}{_QUOTED_VALUE}",
        'setenv("API_KEY", "{}")',
        "beside",
    ),
    Shape("flags, netrc, sentences", rf"{_NAME}[ \t]{{1,40}}+(?:is:?[ ])?{_VALUE}", "deploy --api-key {}", "beside"),
)

_PLACES = (
    Shape(
        "Authorization headers",
        rf"(?i:authorization){_END_OF_NAME}{_GAP}[:=,]{_GAP}(?:{_QUOTE})?"
        r"(?i:basic|bearer|token|bot|api-?key|key|ssws)[ ]{1,9}(?P<value>[\w.~+/:-]{8,}=*)",
        "Authorization: Basic {}",
        "filled",
    ),
    Shape("bearer tokens", r"Bearer (?P<value>[\w.~+/-]{20,}=*)", "Bearer {}", "random"),
    Shape(
        "cookies",
        r"(?i:cookie: |sessionid=|session=|\bsid=)(?:[\w.-]{1,60}=)?(?P<value>[\w.%+/-]{16,}=*)",
        "Cookie: id={}",
        "random",
    ),
    Shape(
        "signed URLs",
        r"[?&;](?i:sig|(?:x-amz-|x-goog-)?signature)=(?P<value>[\w%+/=-]{16,})",
        "/a?v=1&sig={}",
        "random",
    ),
    Shape(
        "passwords in URLs",
        r"""://[\w.%+@${}\[\]-]{0,200}+:(?P<value>[^\s/"'`\\]{1,256})@[\w.\[${-]""",
        "redis://:{}@host",
        "filled",
    ),
    Shape(
        "tokens in URLs",
        r"://(?P<value>[\w.%+=-]{12,256}+)(?::[\w\[\]-]{0,20}+)?@[\w.-]",
        "https://{}@host/a.git",
        "random",
    ),
    Shape(
        "curl",
        rf"""curl{_IN_COMMAND}(?:-u[ ]?|--user[ =])["']?[^\s:]{{0,80}}+:{_WORD}""",
        "curl -s -u me:{} host",
        "filled",
    ),
    Shape(
        "HTTP clients",
        r"""(?:auth=|BasicAuth)\(["'][^"'\n]{0,80}+["'],[ ]?["'](?P<value>[^"'\n]{1,256}+)""",
        'auth=("me", "{}")',
        "filled",
    ),
    Shape("MySQL", rf"(?:mysql|mysqldump|mysqladmin|mariadb){_IN_COMMAND}-p{_WORD}", "mysql -u root -p{}", "filled"),
    Shape(
        "logins",
        rf"(?:sshpass[ ]|(?:docker|podman|az|helm registry)[ ]login{_IN_COMMAND})-p[ ]{_WORD}",
        "sshpass -p {} ssh host",
        "filled",
    ),
    Shape("mysqladmin", rf"mysqladmin{_OPTIONS}password[ ]{_ARGUMENT}", "mysqladmin password {}", "filled"),
    Shape(
        "MongoDB",
        rf"\bmongo(?:sh|dump|restore|import|export)?{_OPTIONS}-p[ ]{_ARGUMENT}",
        "mongosh -u me -p {}",
        "filled",
    ),
    Shape("SQL Server, zip", rf"\b(?:sqlcmd|zip|unzip){_OPTIONS}-P[ ]{_ARGUMENT}", "zip -P {} a.zip", "filled"),
    Shape("LDAP", rf"ldap(?:search|add|modify|delete|whoami){_IN_COMMAND}-w[ ]{_ARGUMENT}", "ldapadd -w {}", "filled"),
    Shape("OpenSSL", rf"[ ]-pass(?:in|out|word)?[ ][\"']?pass:{_WORD}", "openssl enc -pass pass:{}", "filled"),
    Shape("keytool", rf"[ ]-(?:src|dest)?(?:store|key)pass[ ]{_ARGUMENT}", "keytool -storepass {}", "filled"),
    Shape("sshpass", rf"SSHPASS={_ARGUMENT}", "SSHPASS={} sshpass -e ssh host", "filled"),
    Shape(
        "htpasswd",
        rf"htpasswd[ ]-(?:[cBm]{{0,3}}b[cBm]{{0,3}}[ ][^\s-]\S{{0,200}}+|B?(?:nb|bn)B?)[ ]\w\S{{0,80}}+[ ]{_ARGUMENT}",
        "htpasswd -b users me {}",
        "filled",
    ),
    Shape("chpasswd", rf"{_ECHO}[\w.-]{{1,40}}+:{_PIPED}(?:sudo[ ])?chpasswd", "echo me:{} | chpasswd", "filled"),
    Shape(
        "passwords on standard input",
        rf"{_ECHO}{_PIPED}(?:sudo[ ]-k?S|\w{{1,20}}+{_IN_COMMAND}--password-stdin)",
        "echo {} | sudo -S ls",
        "filled",
    ),
    Shape("Dockerfiles", rf"\bENV[ ][A-Z_]{{0,40}}PASSWORD[ ]{_ARGUMENT}", "ENV DB_PASSWORD {}", "filled"),
    Shape(
        "git config",
        rf"git[ ]config{_OPTIONS}[\w.]{{1,60}}\.(?:password|smtp[pP]ass)[ ]{_ARGUMENT}",
        "git config user.password {}",
        "filled",
    ),
    Shape(
        "netrc",
        rf"machine[ ]\S{{1,200}}+[ \t\r\n]{{1,20}}+login[ ]\S{{1,200}}+[ \t\r\n]{{1,20}}+password[ ]{_WORD}",
        "machine host login me password {}",
        "filled",
    ),
    Shape(
        "Redis settings",
        rf"(?:\A|\n\+?|--|(?i:config[ ]set)[ ])(?:requirepass|masterauth)[ ]{_ARGUMENT}",
        "requirepass {}",
        "filled",
    ),
    Shape("Redis", rf"redis-cli{_IN_COMMAND}-a[ ]{_WORD}", "redis-cli -a {}", "filled"),
    Shape(
        "SQL",
        r"(?:(?i:identified by|(?:with|login|encrypted|(?:user|role) \w{1,60}+) password)|[ ]PASSWORD)"
        r" '(?P<value>[^'\n]{1,256}+)'",
        "CREATE USER me IDENTIFIED BY '{}'",
        "filled",
    ),
    Shape(
        "Oracle",
        r"""USER[ ]\w{1,60}+[ ]IDENTIFIED[ ]BY[ ]"?(?P<value>\w[\w#$]{0,255}+)[";]""",
        "CREATE USER me IDENTIFIED BY {};",
        "filled",
    ),
)

OTHER_SHAPES = (*_PLACES, *_TOKENS)
SHAPES = (*NAMED_SHAPES, *OTHER_SHAPES)
