"""What the vendor's compiler, an older clang, accepts and today's clang refuses."""

import re
from collections.abc import Iterator

# template <typename T, T... values> struct Sequence
_SEQUENCE = re.compile(
    r"template\s*<\s*(?:typename|class)\s+(\w+)\s*,\s*\1\s*\.\.\.\s*\w*\s*>\s*(?:struct|class)\s+(\w+)"
)
# template <typename T, size_t... values> struct Trait<Sequence<T, values...>
_SPECIALISATION = re.compile(
    r"template\s*<\s*(?:typename|class)\s+(?P<element>\w+)\s*,(?:[^<>;{}]*,)?"
    r"\s*(?P<stated>[\w:]+)\s*\.\.\.\s*(?P<pack>\w+)\s*>"
    r"\s*(?:struct|class)\s+\w+\s*<\s*(?P<sequence>\w+)\s*<\s*(?P=element)\s*,\s*(?P=pack)\s*\.\.\."
)


def retyped_packs(code: str) -> Iterator[tuple[int, int, str]]:
    """Edits that give a pack of a sequence's values the sequence's own element type.

    With any other type, today's clang cannot tell which of two such specialisations is the closer.
    """
    sequences = {found[2] for found in _SEQUENCE.finditer(code)}
    for found in _SPECIALISATION.finditer(code):
        if found["sequence"] in sequences:
            yield *found.span("stated"), found["element"]
