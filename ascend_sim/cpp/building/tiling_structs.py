"""Chooses the struct that GET_TILING_DATA reads. As for the vendor, a registration may stand anywhere."""

import re
from collections.abc import Iterator

# Who names it: the kernel (`default`, or a key with a condition), a template's selection, or the host part.
_MARK = re.compile(
    r"\bascend_sim_tiling\(\s*([^,]+?)\s*,((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*)\)"
)
_CONDITION = re.compile(r'\s*(?:"([^"]*)"|([^,]*))\s*,(.*)', re.DOTALL)
_USE = re.compile(r"\bRegisteredTiling\b")
_LINE_BREAK = re.compile(r"\n(?:# \d.*)?")
_OWNERS = ("selection", "default", "host")  # the first that names one counts


def mark(owner: str, struct: str) -> str:
    return f"ascend_sim_tiling({owner}, {struct});"


def registers_own(code: str) -> bool:
    return any(found[1] != "host" for found in _MARK.finditer(code))


def chosen_structs(text: str, code: str) -> Iterator[tuple[int, int, str]]:
    """Edits that take the marks out, and name the struct at each use. `code` is `text` without literals."""
    marks = [(x.start(), x[1], _LINE_BREAK.sub(" ", text[slice(*x.span(2))])) for x in _MARK.finditer(code)]
    yield from ((*found.span(), "") for found in _MARK.finditer(code))
    for use in _USE.finditer(code):
        # A file may have several kernels, each with a struct of its own.
        nearest = sorted(marks, key=lambda each: (each[0] > use.start(), abs(each[0] - use.start())))
        structs = (struct for wanted in _OWNERS for _, owner, struct in nearest if owner == wanted)
        chosen = next(structs, "")
        for _, key, rest in marks:
            if key not in _OWNERS and (parts := _CONDITION.fullmatch(rest)):
                condition = (parts[1] or parts[2]).replace("TILING_KEY_VAR", f"({key})")
                chosen = f"std::conditional_t<bool({condition}), {parts[3]}, {chosen or 'void'}>"
        if chosen:
            yield *use.span(), chosen
