import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT


def pictures(notebook):
    return sum(
        "image/png" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    )


SWEEPS = ("2", "3", "5", "7", "8", "9", "10")  # each simulates dozens of launches
NOTEBOOKS = [
    pytest.param(path, id=path.stem, marks=[pytest.mark.slow] * path.stem.startswith(SWEEPS))
    for path in sorted((ROOT / "notebooks").glob("*.ipynb"))
]


@pytest.mark.parametrize("path", NOTEBOOKS)
def test_a_notebook_runs_and_is_stored_with_its_pictures(path):
    notebook = nbformat.read(path, as_version=4)
    stored = pictures(notebook)
    assert pictures(NotebookClient(notebook, timeout=300).execute()) == stored > 0
