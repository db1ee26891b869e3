"""Source that only the vendor's older clang takes is adjusted, and other source is left alone."""

import pytest

from ascend_sim.cpp.building.rewriting import rewrite

SOURCE = """
template <class Element, {declared}... values> struct List;
template <class L, int left> struct Count;
template <class E, {stated}... got> struct Count<List<E, got...>, 0>;
template <class E, int left, {stated}... got> struct Count<List<E, got...>, left>;
"""


@pytest.mark.parametrize(("declared", "becomes"), [("Element", "E"), ("long", "long")])
def test_a_pack_takes_the_type_of_its_sequences_values(declared, becomes):
    given, expected = (SOURCE.format(declared=declared, stated=stated) for stated in ("long", becomes))
    assert rewrite(given).text == expected


def test_a_kernel_may_name_its_side_in_brackets():
    rewritten = rewrite("int a; template <int n> __global__ [aicore] void scale(float* x) {}")
    assert "aicore" not in rewritten.text and [kernel.name for kernel in rewritten.kernels] == ["scale"]
