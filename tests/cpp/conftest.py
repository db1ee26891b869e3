import os
from pathlib import Path

import pytest

# The compiler takes minutes to fill its cache, so that one outlives the tests. It is named here,
# before any test moves XDG_CACHE_HOME.
os.environ.setdefault(
    "ZIG_GLOBAL_CACHE_DIR", str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "zig")
)


@pytest.fixture(autouse=True)
def shared_builds(isolated, tmp_path_factory, monkeypatch):
    """One cache of builds for all tests and workers of a run, so that a program is compiled once."""
    run = tmp_path_factory.getbasetemp()
    monkeypatch.setenv("XDG_CACHE_HOME", str(run.parent if "PYTEST_XDIST_WORKER" in os.environ else run))
    monkeypatch.delenv("CXX", raising=False)
