import pytest

from judge.cli.options import new_app
from judge.cli.scoring_options import with_option_groups
from judge.errors import JudgeError
from judge.judging.model.settings import ModelSettings
from judge.judging.rules import RulesSettings


def chosen(*arguments):
    app = new_app()

    @app.command()
    @with_option_groups
    def command(judge):
        seen.append(judge)

    seen = []
    app(list(arguments), standalone_mode=False)
    return seen[0]


def test_a_key_in_the_environment_chooses_no_model(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    assert chosen() == RulesSettings()
    assert chosen("--model", "rules", "--concurrency", "4") == RulesSettings()


def test_every_setting_has_a_flag():
    given = dict.fromkeys(ModelSettings.model_fields, "2000")
    given |= {"base_url": "http://127.0.0.1:1/v1", "api_key_env": "KEY", "temperature": "1", "max_output_tokens": "9"}
    assert chosen(*(f"--{name.replace('_', '-')}={value}" for name, value in given.items())) == ModelSettings(**given)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--base-url http://127.0.0.1:1/v1", "--base-url needs --model"),
        ("--model m --samples 0", "--samples: "),
        ("--model m --max-cost nan", "--max-cost: "),
        ("--model m --base-url http://127.0.0.1:port/v1", "--base-url: "),
        ("--model m --input-price 1", "both --input-price and --output-price"),
        ("--model m --api-key-env sk-a-key", "not the key itself"),
        ("--model m --context-window 2048 --max-output-tokens 2048", "no room for a prompt"),
    ],
)
def test_a_wrong_flag_is_named(arguments, cause):
    with pytest.raises(JudgeError, match=cause):
        chosen(*arguments.split())
