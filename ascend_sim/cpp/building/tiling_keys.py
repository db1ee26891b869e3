"""The vendor builds a kernel once for each tiling key, so the code of other keys need not compile."""

import re
from collections.abc import Iterator

# What TILING_KEY_IS gives: the key of this build, and the one that it is compared with.
_TEST = r"\(ascend_sim_key \+ \(?(\w+)\)? == \(((?:[^()]|\([^()]*\))*)\)\)"
_ANY_TEST = re.compile(_TEST)
_BRANCH = re.compile(rf"\bif\s*(?:constexpr\s*)?\(((?:{_TEST}|\|\||\s)+)\)\s*(?=\{{)")
_NUMBER = re.compile(r"[(\s]*(0[xX][\da-fA-F]+|[1-9]\d*|0)[uUlL]*[)\s]*")


def _number(text: str) -> int | None:
    found = _NUMBER.fullmatch(text)
    return int(found[1], 0) if found else None


def keys_handled(text: str) -> set[int]:
    """Those that TILING_KEY_IS names in preprocessed text. None are known if one is not a plain number."""
    keys = {_number(key) for _, key in _ANY_TEST.findall(text)}
    return set() if None in keys else {key for key in keys if key is not None}


def other_keys_branches(code: str) -> Iterator[tuple[int, int, str]]:
    """Edits that empty the braces after each `if` that asks only for other keys."""
    for branch in _BRANCH.finditer(code) if "ascend_sim_key +" in code else ():
        tests = [(_number(own), _number(key)) for own, key in _ANY_TEST.findall(branch[1])]
        if tests and all(None not in pair and pair[0] != pair[1] for pair in tests):
            depth = 0
            for brace in re.compile(r"[{}]").finditer(code, branch.end()):
                depth += 1 if brace[0] == "{" else -1
                if not depth:
                    yield branch.end() + 1, brace.start(), ""
                    break
