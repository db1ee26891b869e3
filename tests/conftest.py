import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from ascend_sim.cli import cli

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=HealthCheck,
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("SOC_VERSION", raising=False)


@pytest.fixture
def ascend_sim():
    """Runs a command line, and checks its exit status."""

    def invoke(words, status=0):
        result = CliRunner().invoke(cli, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke
