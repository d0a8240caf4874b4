import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from judge.readers.redact import _SECRETS, MASK, _screen, encodable, redact
from tests.readers.logs import chat, read

# Put together here, so that scanners find no secret in this file.
RANDOM = "a1B2c3D4e5" * 4
SECRETS = [f"{prefix}{RANDOM}" for prefix in ("sk-", "sk-ant-api03-", "ghp_", "hf_", "xoxb-", "sk_live_")]
KEY = "+-----BEGIN RSA {0}-----\n+{1}\n+{1}==\n+-----END RSA {0}-----\n".format("PRIVATE KEY", RANDOM)


@pytest.mark.parametrize(
    "text",
    [*SECRETS, KEY, f"Authorization: Bearer {RANDOM}", f'API_KEY="{RANDOM}"', f"https://me:{RANDOM}@host/x"],
)
def test_secrets_go(text):
    assert MASK in redact(text) and RANDOM[:10] not in redact(text)


@pytest.mark.parametrize(
    "code",
    [
        "task-0123456789abcdef0123456789abcdef",
        "access_token = fetch_oauth2access_token_from_server(user)",
        "SECRET_KEY = settings.SECRET_KEY_FALLBACKS",
        "CACHE_KEY = DEFAULT_UTF8_CACHE_KEY_PREFIX",
        'url = f"https://{user}:{password}@host"',
        "index 0123456789abcdef0123456789abcdef01234567..89abcde 100644",
        'class="sk-toggleable__label-arrow-1"',
    ],
)
def test_ordinary_code_stays(code):
    assert redact(code) == code


@given(st.lists(st.sampled_from([*SECRETS, KEY, "\n+", "\n-", " ", "TOKEN=", "Bearer ", RANDOM])).map("".join))
def test_lines_and_their_signs_stay(text):
    signs = [line.startswith("+") for line in text.split("\n")]
    assert [line.startswith("+") for line in redact(text).split("\n")] == signs


def test_a_run_holds_no_secret_or_lone_surrogate():
    run = read(chat(f"export K={SECRETS[0]}", "half \ud83d a pair"))
    assert (run.steps[0].call.text, run.steps[0].output) == (f"export K={MASK}", "half ? a pair")


@pytest.mark.parametrize("pattern", _SECRETS)
@settings(max_examples=10, derandomize=True, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_the_screen_lets_no_match_of_a_pattern_by(pattern, data):
    # Hypothesis cannot draw from possessive repeats, and seldom meets a lookahead.
    drawable = re.sub(r"\(\?=[^)]*\)|(?<=[}*])\+", "", pattern).replace(r"(?<=\b[sr]k_)", "")
    assert _screen()(encodable(data.draw(st.from_regex(drawable))))


@pytest.mark.parametrize("text", [f"\ud83d {SECRETS[0]}", f"TOKEN=é²{RANDOM}", f"redis://:\ud83d{RANDOM}@host"])
def test_secrets_go_from_text_that_is_not_ascii(text):
    assert MASK in redact(text) and RANDOM[:10] not in redact(text)
