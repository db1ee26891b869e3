"""The manual of the checks lists exactly the kinds that the code can give."""

import ast
import re

from support import ROOT

from ascend_sim.common.kinds import KINDS


def takes_a_kind(function):
    names = [parameter for parameter in function.args.args if parameter.arg != "self"]
    return bool(names) and names[0].arg == "kind" and ast.unparse(names[0].annotation) == "str"


def texts_of(expression):
    if isinstance(expression, ast.IfExp):
        return texts_of(expression.body) | texts_of(expression.orelse)
    if isinstance(expression, ast.Tuple):
        return texts_of(expression.elts[0])
    is_text = isinstance(expression, ast.Constant) and isinstance(expression.value, str)
    return {expression.value} if is_text else set()


def kinds_in_code():
    """The first argument of a Diagnostic, a KernelError, and every function that passes a kind on to one."""
    files = [*(ROOT / "ascend_sim").rglob("*.py"), *(ROOT / "kernels").glob("*.py")]
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8")))]
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
    makers = {"Diagnostic", "KernelError", *(each.name for each in functions if takes_a_kind(each))}

    def first_arguments(nodes):
        calls = (node for node in nodes if isinstance(node, ast.Call) and node.args)
        return [call.args[0] for call in calls if ast.unparse(call.func).split(".")[-1] in makers]

    kinds = set().union(*map(texts_of, first_arguments(nodes)))
    for function in functions:
        body = list(ast.walk(function))
        if any(isinstance(argument, ast.Name) for argument in first_arguments(body)):
            for node in body:
                if isinstance(node, ast.Assign) and re.match(r"\(?kind\b", ast.unparse(node.targets[0])):
                    kinds |= texts_of(node.value)
    return kinds


def test_every_kind_has_a_row_and_every_row_a_kind():
    page = (ROOT / "docs/checks.md").read_text("utf-8")
    section = page.split("\n## Kinds\n")[1].split("\n## ")[0]
    assert sorted(re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE)) == sorted(kinds_in_code())


def test_every_kind_can_be_allowed():
    assert kinds_in_code() == KINDS, "ascend_sim/common/kinds.py lists them"
