import pytest

from tests.insight.studies import Staged


@pytest.fixture
def staged(tmp_path):
    """A study at the default place of the `cli` fixture."""
    made = Staged(tmp_path / "study.db")
    yield made
    made.study.close()
