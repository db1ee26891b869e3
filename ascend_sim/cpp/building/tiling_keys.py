"""The vendor builds a kernel once for each tiling key, so the code of other keys need not compile."""

import re
from collections.abc import Iterator

# What TILING_KEY_IS gives: the key of this build, and the one that it is compared with.
_TEST = re.compile(r"\(ascend_sim_key \+ \(?(\w+)\)? == \(((?:[^()]|\([^()]*\))*)\)\)")
_IF = re.compile(r"\bif\s*(?:constexpr\s*)?(?=\([\s(]*ascend_sim_key \+)")
_NUMBER = re.compile(r"[(\s]*(0[xX][\da-fA-F]+|[1-9]\d*|0)[uUlL]*[)\s]*")
_COMPOUND = re.compile(r"(?:if|for|while|switch|try|do)\b")
_BRACKET = re.compile(r"[(){};]")
_SPACE = re.compile(r"\s*")


def _number(text: str) -> int | None:
    found = _NUMBER.fullmatch(text)
    return int(found[1], 0) if found else None


def is_own_key(own: str, key: str) -> bool:
    """Where TILING_KEY_VAR is no macro, no key is set, and that is key 0."""
    return _number(key) == (_number(own) or 0)


def keys_handled(text: str) -> set[int]:
    """Those that TILING_KEY_IS names in preprocessed text. None are known if one is not a plain number."""
    keys = {_number(key) for _, key in _TEST.findall(text)}
    return set() if None in keys else {key for key in keys if key is not None}


def other_keys_branches(code: str) -> Iterator[tuple[int, int, str]]:
    """Edits that empty the statement after each `if` that asks only for other keys."""
    for branch in _IF.finditer(code) if "ascend_sim_key +" in code else ():
        end = _end_of(code, branch.end(), ")")
        if not _is_false(code[branch.end() : end]):
            continue
        start = next(_SPACE.finditer(code, end)).end()
        if code.startswith("{", start):
            yield start, _end_of(code, start, "}"), "{}"
        elif not _COMPOUND.match(code, start) or re.match(r"do\s*\{", code[start : start + 80]):
            yield start, _end_of(code, start, ";"), "{}"


def _is_false(condition: str) -> bool:
    """Whether it joins nothing but tests for other keys."""
    tests = [(_number(own), _number(key)) for own, key in _TEST.findall(condition)]
    are_others = all(None not in pair and pair[0] != pair[1] for pair in tests)
    return are_others and not _TEST.sub("", condition).strip("()|& \t\n")


def _end_of(code: str, start: int, mark: str) -> int:
    """Just after the first such mark that leaves no bracket open."""
    depth = 0
    for found in _BRACKET.finditer(code, start):
        depth += (found[0] in "({") - (found[0] in ")}")
        if depth <= 0 and found[0] == mark:
            return found.end()
    return start
