"""A variant that computes something else cannot win, though its program never looks."""

from pathlib import Path

import numpy as np

from ascend_sim import tune
from ascend_sim.tuning.agreement import difference_of

SOURCE = Path(__file__).parent / "programs" / "tiled.cpp"


def winners(source, tiles, *args, **options):
    sweep = tune(source, *args, vary={"TILE": tiles}, jobs=1, **options)
    return [row["macros"]["TILE"] for row in sweep.to_dict()["results"]], sweep


def test_each_variant_is_held_to_the_unvaried_program():
    source = Path("with_default.cpp")
    source.write_text(f'#ifndef TILE\n#define TILE 512\n#endif\n#include "{SOURCE}"\n')
    # The second finds its results in the journal, and the third is stopped before it copies any back.
    for options in ({"journal": "tiles.jsonl"}, {"journal": "tiles.jsonl"}, {"launches": 1}):
        ranked, sweep = winners(source, [1536, 1024], "zeroed", **options)
        assert ranked == ["1024"] and "the same results as the unvaried program" in str(sweep)
        assert "1024 of 4096 elements are wrong" in sweep.rejected.reason[0]


def test_without_an_unvaried_program_the_variants_must_agree():
    assert winners(SOURCE, [1536, 1024])[0] == ["1024"]  # the other leaves bytes unwritten
    ranked, sweep = winners(SOURCE, [1536, 1024], "zeroed")
    assert not ranked and not sweep.ok and "#ifndef" in sweep.rejected.reason[0]
    assert winners(SOURCE, [1536, 1024], "zeroed", allow="mismatch")[0] == ["1536", "1024"]
    assert winners(SOURCE, [1536, 1024], "zeroed", atol=2)[0] == ["1536", "1024"]


def test_a_variant_that_fails_beside_another_is_tried_alone():
    sweep = tune(SOURCE, "fails once", vary={"TILE": [1024, 1536]}, jobs=2, allow="mismatch")
    assert len(sweep.table) == 2


def test_a_program_that_differs_from_itself_is_not_compared():
    ranked, sweep = winners(SOURCE, [1536, 1024], "random")
    assert len(ranked) == 2 and "fixed seed" in sweep.warnings[0]


def test_what_counts_as_a_difference():
    def differs(got, wanted, dtype=np.float16):
        return difference_of({"gm1": np.array(got, dtype)}, {"gm0": np.array(wanted, dtype)}, None)

    assert not differs([1.001, np.nan, np.inf], [1, np.nan, np.inf])
    assert differs([1.01], [1]) and differs([np.nan], [1]) and differs([1], [np.nan])
    assert differs([1001], [1000], np.int32) and differs([1], [1, 1]) == "2 bytes, not 4"
