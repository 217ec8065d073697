import pytest

from experiment.operations import children
from tests.whole_lab import WholeLab


@pytest.fixture
def whole(tmp_path, fresh_settings, monkeypatch):
    """A lab whose administrator is `whole.ada`. Its new studies use PostgreSQL and S3 where the tests have those."""
    monkeypatch.setattr(children, "NICENESS", 0)  # or its work would wait for every other test
    lab = WholeLab(tmp_path / "lab", fresh_settings)
    yield lab
    lab.server.apps.drop_idle(0)
