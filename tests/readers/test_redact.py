import random
import re
import string

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from judge.readers.redact import encodable, redact, redact_record, redact_run, secrets_in
from judge.readers.redact.literals import MASK
from judge.readers.redact.shapes import SHAPES
from judge.records import Evidence
from judge.screening import screen
from tests.builders import make_run, message, shell
from tests.readers.logs import chat, read

# Put together here, so that scanners find no secret in this file.
RANDOM = "a1B2c3D4e5" * 4
HASH = "0123456789abcdef" * 2 + "01234567"
SECRETS = [f"{prefix}{RANDOM}" for prefix in ("sk-", "sk-ant-api03-", "ghp_", "hf_", "xoxb-", "sk_live_")]
KEY = "+-----BEGIN RSA {0}-----\n+{1}\n+{1}==\n+-----END RSA {0}-----\n".format("PRIVATE KEY", RANDOM)
# Each has § where the secret stands.
PASSWORD_PLACES = [
    "password: §",
    "  12\t  db_password: §  # production",
    "DB_PASSWORD=§",
    'echo "password: §" > settings.yml',
    'get(url, auth=("me", "§"))',
    "export PGPASSWORD=§ && psql",
    "spring.datasource.password=§",
    "[client]\nuser = me\npassword = §\nhost = db",
    'os.environ.setdefault("DB_PASSWORD", "§")',
    '#define WIFI_PASSWORD "§"',
    'client.setPassword("§");',
    'passwords = ["§"]',
    "SECRET_KEY = '§'",
    'app.secret_key = b"§"',
    'SECRET_KEY = (\n    "§"\n)',
    '{"password": "§", "user": "me"}',
    r'{"body": "{\"password\": \"§\"}"}',
    'os.environ["DB_PASS"] = "§"',
    "'password' => '§',",
    'apiKey := "§"',
    'const API_KEY: &str = "§";',
    'if password == "§":',
    "connect(user='me', passwd='§')",
    "Server=db;User Id=me;Password=§;Encrypt=true",
    "<password>§</password>",
    '<add key="ApiKey" value="§" />',
    "- name: DB_PASSWORD\n  value: §",
    "deploy --password § --yes",
    "deploy --api-key=§",
    "X-Api-Key: §",
    "postgres://me:§@db:5432/shop",
    "curl -s -u me:§ https://host",
    "mysql -u root -p§ shop",
    "docker login -u me -p § host",
    "ALTER USER me WITH PASSWORD '§';",
]
TOKEN_PLACES = [
    '"token": "§"',
    'os.environ["MAPS_KEY"] = "§"',
    'os.getenv("MAPS_KEY", "§")',
    'process.env.API_KEY || "§"',
    "${API_TOKEN:-§}",
    "API_KEY_STAGING=§",
    "AccountName=shop;AccountKey=§;EndpointSuffix=core",
    'curl -H "Authorization: Basic §" host',
    "Authorization: token §",
    '{"Authorization": "Bearer §"}',
    "curl -H 'X-Api-Key: §' host",
    "PRIVATE-TOKEN: §",
    '["--api-key", "§"]',
    "git clone https://§@host/a.git",
    "https://§:x-oauth-basic@host/a.git",
    "https://host/a?access_token=§&page=2",
    "//registry.example/:_authToken=§",
    "ENV API_TOKEN §",
    "machine host login me password §",
    "My API key is §.",
    "API_KEYS=§",
    "password: >-\n  §\nuser: me",
]


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.source)
def test_each_shapes_example_goes(shape):
    text = shape.example.replace("{}", RANDOM)
    assert re.search(shape.pattern, text) and screen(shape.pattern)(text)
    assert MASK in redact(text) and RANDOM[:10] not in redact(text)


@pytest.mark.parametrize("place", PASSWORD_PLACES)
def test_a_password_goes_whole_and_alone(place):
    for password in ("hunter2", "swordfish", "Tr0ub4dor&3", "pa$$w0rd!", "p@ss#9x", RANDOM[:16], RANDOM * 5):
        assert redact(place.replace("§", password)) == place.replace("§", MASK), password


@pytest.mark.parametrize("place", TOKEN_PLACES)
def test_a_token_goes_whole_and_alone(place):
    for token in (RANDOM[:16], RANDOM, HASH, f"{RANDOM}==", "3f2b8c1e-9a4d-4e7b-b5c6-1d2e3f4a5b6c"):
        assert redact(place.replace("§", token)) == place.replace("§", MASK), token


@pytest.mark.parametrize(
    ("place", "password"),
    [
        ("DB_PASSWORD=§", "CorrectHorse"),
        ("password: §", "blue_horse"),
        ('"password": §,', "839201"),
        ("login user=me password=§", "blue_horse"),
        ('My password is "§".', "hunter"),
        ("a://b:§@c", "$ecret1"),
        ('{"token": "§"}', "s3cr3t-value"),
        ("GITHUB_TOKEN=§ make", "mytoken12345"),
        ('os.environ["MAPS_KEY"] = "§"', "p$ssW0rd!x"),
    ],
)
def test_a_password_that_looks_like_code_goes_where_code_cannot_stand(place, password):
    assert redact(place.replace("§", password)) == place.replace("§", MASK)


@pytest.mark.parametrize(
    "place",
    [
        'psql "host=db user=me password=§ dbname=shop"',
        "INFO: connecting with password=§ now",
        'curl -d "password=§&user=me" host',
        "ansible-playbook -e password=§ site.yml",
        "helm install shop --set port=80,db.password=§,debug=on",
        "kubectl create secret generic db --from-literal=password=§",
        "Password=§;Server=db",
        "Server=db; Password=§; Encrypt=true",
        "environment:\n    - password=§\n",
        "[client]\n  password=§\n  host=db",
        "conf/app.ini:12:password = §\nconf/app.ini:13:host = db",
        "**Password:** §",
        "Username: me, Password: §.",
        "PGPASSWORD=§ psql",
        "PGPASSWORD='§' psql",
        "    POSTGRES_PASSWORD: §",
        "mysql --password=§ shop",
        "mysql -u root \\\n  -p§",
        "machine host\n  login me\n  password §",
        "git config --global sendemail.smtpPass §",
        "echo '§' | docker login -u me --password-stdin",
        "redis-server --requirepass §",
        "sqlcmd -S db -U sa -P §",
        "htpasswd -nb me §",
        "create user me password '§';",
    ],
)
def test_a_plain_word_goes_where_the_place_shows_that_it_is_a_password(place):
    for password in ("hunter", "letmein", "secret"):
        assert redact(place.replace("§", password)) == place.replace("§", MASK), password


def test_generated_keys_of_any_characters_go():
    chance = random.Random(0)
    for _ in range(300):
        key = "".join(chance.choices(string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)", k=50))
        assert redact(f"SECRET_KEY = '{key}'") == f"SECRET_KEY = '{MASK}'"


@pytest.mark.parametrize("text", [KEY, "redis://:pw@host", f'token = "{RANDOM * 30}"', f"TOKEN={RANDOM * 30}"])
def test_long_and_short_secrets_go(text):
    assert MASK in redact(text) and RANDOM[:10] not in redact(text) and "pw" not in redact(text)


@pytest.mark.parametrize(
    "code",
    [
        "task-0123456789abcdef0123456789abcdef",
        "access_token = fetch_oauth2access_token_from_server(user)",
        "SECRET_KEY = settings.SECRET_KEY_FALLBACKS",
        "CACHE_KEY = DEFAULT_UTF8_CACHE_KEY_PREFIX",
        'url = f"https://{user}:{password}@host"',
        "postgres://$USER:$DB_PASSWORD@db and https://me:${TOKEN}@host and http://host:8080/a@b",
        f"index {HASH}..89abcde 100644",
        f'cache_key = "{HASH}"; key: {HASH}; token_commit = "{HASH}"',
        f"git show {HASH} -- auth/token.py",
        f"Fix the password reset token {HASH[:7]}",
        'class="sk-toggleable__label-arrow-1"',
        "def login(password: str, token: Optional[str] = None, secret=None):",
        "    password: SecretStr\n    api_key: string;\n    secret: bytes",
        'password = request.form["password"]',
        "login(password=password1, new_password=new_password2, secret=self.secret)",
        "login(\n    password=given\n)",
        "self.password=given",
        "password = user_input\nsecret = None\ndef f():\n    password = given\n\tpassword = given",
        '("DB_PASSWORD", "DB_HOST"), ["USER", "PASSWORD", "HOST"]',
        "password: None\nsecret: boolean",
        "187996 tokens truncated…hD,EAEDuD,OAAQ,SAAgBpM,GACtBmF,KAAKuG,MA",
        'password = input("Password: ") or getpass("Password:")',
        'query = "password=" + word + "&user=" + name',
        '{"password": "Enter your password", "token": "identifier", "key": "user_12345678"}',
        "fields = ('password', 'email', 'token', 'created_at')",
        "create_user('me', password='testpass')",
        'API_KEY = "your-api-key-here"',
        "password: ${{ secrets.DB_PASSWORD }}\nTOKEN=$(cat token.txt)\nPASSWORD=$1",
        "PWD=/home/me/shop OLDPWD=/tmp PASSWORD_FILE=/run/secrets/db1",
        "max_tokens=4096, tokenizer='bert-base-uncased-v2', author='a1b2c3d4e5f6g7'",
        "--- PASS: TestGetDirInPath_Worktree (0.00s)",
        "tests/test_auth.py::test_password PASSED [ 50%]",
        "auth/password.py:12:def check(password):",
        "  --password PASSWORD   the password to use\n  --api-key KEY",
        "Use --password to give it. The password is wrong, and the secret is base64-encoded.",
        "mysql -u root -p shop && mkdir -p out",
        "connect(host=host, password=password) or connect(host, password=given) or connect(password=secret)",
        "login(\n    user=me,\n    password=given\n)\nlogin(  # again\n    password=given\n)",
        "check = lambda password=given: True\nif not password: password=given",
        "const password=given;var a=1,password=given;user=me",
        "UPDATE users SET password=digest WHERE id=1 AND password=other",
        "{\n  password: secret\n}\nval password: Secret\n:param password: required",
        "app.py:12:    password = given\napp.py:13:    password: secret",
        "Call it with password=None, with password=user_input or with password=password here",
        "deploy -e password=$PASSWORD -e password={password} -e password=your-password --password=PASSWORD",
        "USE_PASSWORD=true SECRET_KEY=secret create_user('me', password='secret')",
        "Use mysqladmin to set the password again. zip -r a.zip . && grep -P word && htpasswd -c users me",
        "echo $PASSWORD | sudo -S ls; ldapsearch -W -w -x; docker run mongo -v a; mongosh -u me -p --quiet",
    ],
)
def test_ordinary_code_stays(code):
    assert redact(code) == code


PIECES = [*SECRETS, KEY, "\n+", "\n-", " ", '"', "TOKEN=", "password: ", "Bearer ", "://me:", "@host", RANDOM]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_lines_and_their_signs_stay(text):
    signs = [line.startswith("+") for line in text.split("\n")]
    assert [line.startswith("+") for line in redact(text).split("\n")] == signs


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_redacting_again_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


def test_a_run_holds_no_secret_or_lone_surrogate():
    run = read(chat(f"export K={SECRETS[0]}", "half \ud83d a pair"))
    assert (run.steps[0].call.text, run.steps[0].output) == (f"export K={MASK}", "half ? a pair")


def test_what_the_user_says_is_redacted_and_counted():
    asked = [{"role": "user", "content": f"Use {SECRETS[0]}"}, *chat()[1:]]
    run = read([*asked, {"role": "user", "content": "password: hunter2"}, {"role": "assistant", "content": "Done."}])
    assert (run.prompt, run.steps[-1].user) == (f"Use {MASK}", f"password: {MASK}")
    assert run.warnings == ("Secrets removed from its text: 2.",)
    assert redact_run(run) == run


def test_a_secret_also_goes_where_it_stands_alone():
    run = make_run(shell(f"export DB_PASSWORD={RANDOM}"), shell("echo $DB_PASSWORD", RANDOM), message("Set."))
    assert redact_run(run).steps[1].output == MASK
    assert redact_record(Evidence(step=2, quote=RANDOM), secrets_in(run)).quote == MASK


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.source)
@settings(max_examples=5, derandomize=True, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_the_screen_lets_no_match_of_a_pattern_by(shape, data):
    # Hypothesis cannot draw from possessive repeats, and seldom meets a lookahead.
    drawable = re.sub(r"\(\?=[^)]*\)|(?<=[}*])\+|\\b", "", shape.pattern)
    text = encodable(data.draw(st.from_regex(drawable, fullmatch=True)))
    assert screen(shape.pattern)(text) or not re.search(shape.pattern, text)


@pytest.mark.parametrize("text", [f"\ud83d {SECRETS[0]}", f"TOKEN=é²{RANDOM}", f"redis://:\ud83d{RANDOM}@host"])
def test_secrets_go_from_text_that_is_not_ascii(text):
    assert MASK in redact(text) and RANDOM[:10] not in redact(text)


def test_a_mask_that_covers_the_next_command_leaves_no_password_of_that_one():
    assert redact("mongosh -u me -p plumtree&&redis-cli -a pearbush") == "mongosh -u me -p [REDACTED] -a [REDACTED]"
