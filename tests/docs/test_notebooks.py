import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT


def pictures(notebook):
    return sum(
        "image/png" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    )


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_is_stored_with_its_pictures(path):
    notebook = nbformat.read(path, as_version=4)
    stored = pictures(notebook)
    assert pictures(NotebookClient(notebook, timeout=300).execute()) == stored > 0
