"""Two rules of docs/architecture.md that ruff and import-linter cannot state."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent
SOURCES = {
    path.relative_to(ROOT): path.read_text("utf-8")
    for folder in ("ascend_sim", "kernels")
    for path in sorted((ROOT / folder).rglob("*.py"))
}
# Documented names of the standard library: those of named tuples and enums, and sys._getframe.
STANDARD = re.compile(r"__.*|_(asdict|field_defaults|fields|getframe|make|replace)|_\w+_")


def own_names(tree):
    """What a module defines: functions, classes, variables, and attributes that it sets on `self`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield from [node.attr] * (ast.unparse(node.value) == "self")


def private_accesses(sources):
    """Each use of a private name that may be another folder's, even through `self`.

    Types are not followed. So a name on another object must be the module's own, or its folder's alone.
    """
    trees = {path: ast.parse(text) for path, text in sources.items()}
    folders_of = defaultdict(set)
    for path, tree in trees.items():
        for name in own_names(tree):
            folders_of[name].add(path.parent)
    for path, tree in trees.items():
        in_module = set(own_names(tree))
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute):
                folders, is_on_self = folders_of[node.attr], ast.unparse(node.value) in ("self", "super()")
                is_own = path.parent in folders and (
                    is_on_self or len(folders) == 1 or node.attr in in_module
                )
                names = [] if is_own else [node.attr]
            elif isinstance(node, ast.ImportFrom) and node.module:
                is_own = path.parent.parts in (parts := tuple(node.module.split(".")), parts[:-1])
                names = [] if is_own else [*parts, *(alias.name for alias in node.names)]
            else:
                continue
            yield from (
                f"{path}:{node.lineno}: {x}" for x in names if x[0] == "_" and not STANDARD.fullmatch(x)
            )


def test_no_package_uses_anothers_private_names():
    assert list(private_accesses(SOURCES)) == []


@pytest.mark.parametrize(
    "use", ["thing._size", "self._size", "thing._size = 1", "from first.owner import _helper"]
)
def test_a_private_name_may_be_used_in_its_own_package_alone(use):
    owner = {Path("first/owner.py"): "def _helper(self):\n    self._size = 0"}
    assert not list(private_accesses(owner | {Path("first/user.py"): use}))
    assert list(private_accesses(owner | {Path("second/user.py"): use}))


def test_shared_code_names_no_generation():
    """catlass's own names, such as MmadAtlasA2Preload, and Ascend C's position A2 are no mention."""
    mention = re.compile(r"Atlas A[23]|\b(2201|3510)\b|[Cc]-?(220|310)|arch[./]a2|(?i:ascend ?950)|arch35")
    shared = {path: text for path, text in SOURCES.items() if path.parts[1] != "arch" or len(path.parts) == 3}
    # The first has the documented names, and the second lists modules for the build.
    del shared[Path("ascend_sim/lang.py")], shared[Path("ascend_sim/common/extensions.py")]
    assert [f"{path}: {found[0]}" for path, text in shared.items() for found in mention.finditer(text)] == []
