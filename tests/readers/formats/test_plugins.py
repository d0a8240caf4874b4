from judge.readers import formats
from tests.readers.logs import only, write

PLUGIN = """
from judge.readers import Transcript

def recognises(data):
    return isinstance(data, str) and data.startswith("ACME LOG")

def read(data):
    log = Transcript("acme")
    for line in data.splitlines()[1:]:
        log.call("bash", {"command": line})
    return log
"""


def test_an_installed_reader_is_used(tmp_path, monkeypatch, request):
    files = {
        "acme_reader.py": PLUGIN,
        "acme-1.dist-info/METADATA": "Name: acme\nVersion: 1\n",
        "acme-1.dist-info/entry_points.txt": "[judge.readers]\nacme = acme_reader\n",
    }
    monkeypatch.syspath_prepend(write(tmp_path / "site", files))
    formats._readers.cache_clear()
    request.addfinalizer(formats._readers.cache_clear)
    run = only(write(tmp_path / "alpha", {"one.log": "ACME LOG\nls\n"}))
    assert (run.format, run.steps[0].call.text) == ("acme", "ls")
