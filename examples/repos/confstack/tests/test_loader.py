from confstack.loader import load


def test_sections_keep_their_other_keys():
    settings = load({"db": {"host": "db", "port": 5432}}, file={"db": {"port": 6432}})
    assert settings == {"db": {"host": "db", "port": 6432}}


def test_environment_beats_file():
    assert load({"workers": 1}, file={"workers": 2}, environ={"APP_WORKERS": "3"}) == {"workers": 3}


def test_flags_beat_environment():
    assert load({"workers": 1}, environ={"APP_WORKERS": "3"}, flags=["workers=4"]) == {"workers": 4}
