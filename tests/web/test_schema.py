import subprocess
import sys
from pathlib import Path


def test_schemathesis_finds_no_server_error(client, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    flags = ["--checks", checks, "--seed", "7", "--max-examples", "10", "--phases", "fuzzing", "--no-color"]
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{client.base_url}/openapi.json", *flags]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout
