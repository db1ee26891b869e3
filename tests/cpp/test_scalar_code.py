"""What the build finds in a kernel's own C++: undefined behaviour, unset variables and narrowed sizes."""

from pathlib import Path

import pytest

import ascend_sim

PROGRAM = Path(__file__).parent / "programs" / "scalar_code.cpp"


def lines_of(word):
    return [n for n, line in enumerate(PROGRAM.read_text().splitlines(), 1) if line.endswith(f"// {word}")]


def only_warning(kernel, kind):
    result = ascend_sim.run(PROGRAM, kernel)
    (found,) = result.diagnostics
    assert result.ok and (found.kind, found.severity) == (kind, "warning")
    assert [found.locations[-1].line] == lines_of(kernel)
    return found, [int(word) for word in result.program.stdout.split()]


@pytest.mark.parametrize(
    ("kernel", "kind", "shown"),
    [
        ("by_constant", "division_by_zero", [12]),
        ("of_constant", "division_by_zero", [0]),
        ("wide_division", "division_by_zero", [12]),
        ("least", "undefined_behaviour", [-(2**31)]),
        ("least_known", "undefined_behaviour", [-(2**31)]),
        ("long_shift", "undefined_behaviour", [9]),
        ("no_return", "undefined_behaviour", [1, 2]),
    ],
)
def test_undefined_behaviour_is_named_and_the_kernel_goes_on(kernel, kind, shown):
    assert only_warning(kernel, kind)[1] == shown


def test_an_endless_loop_is_not_deleted(monkeypatch):
    monkeypatch.setenv("ASCEND_SIM_MAX_SILENT_SECONDS", "1")
    assert [found.kind for found in ascend_sim.run(PROGRAM, "endless").diagnostics] == ["limit"]


@pytest.mark.parametrize("kernel", ["unset_sum", "unset_on_this_path", "unset_member", "unset_element"])
def test_an_unset_variable_is_named_with_its_use_and_holds_zeros(kernel):
    found, shown = only_warning(kernel, "unset_variable")
    assert len(found.locations) == 2 and not any(shown)


@pytest.mark.parametrize(
    ("kernel", "said"),
    [
        ("narrow_field", "264 does not fit in 8 bits, and becomes 8"),
        ("narrow_parameter", "257 does not fit in 8 bits, and becomes 1"),
        ("narrow_cast", "258 does not fit in 8 bits, and becomes 2"),
        ("narrow_variable", "65568 does not fit in 16 bits, and becomes 32"),
        ("narrow_bound", "130 does not fit in 8 bits, and becomes -126"),
    ],
)
def test_a_narrowed_size_is_named_with_both_values(kernel, said):
    assert only_warning(kernel, "narrowing")[0].message == said


@pytest.mark.parametrize(
    ("kernel", "printed"),
    [
        ("defined", [-(2**30) - 7 + 16, -56]),
        ("set_before_use", [0, 0, 12]),
        ("narrow_data", [2 * (70000 % 65536)]),
        ("accepted", [2.125, 1]),
    ],
)
def test_the_sound_twins_are_silent(kernel, printed):
    result = ascend_sim.run(PROGRAM, kernel)
    assert result.ok and not result.diagnostics
    assert [float(word) for word in result.program.stdout.split()] == printed


def test_what_the_vendors_compiler_refuses_is_named_without_being_run():
    found = ascend_sim.run(PROGRAM, "refused").diagnostics
    for word, said in [
        ("unsigned",) * 2,
        ("double",) * 2,
        ("library",) * 2,
        ("constant", "258 does not fit"),
    ]:
        assert sorted(x.locations[0].line for x in found if said in x.message) == lines_of(word)
    assert {x.severity for x in found} == {"warning"}
