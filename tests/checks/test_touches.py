"""Which bytes two launches share, against plain sets of bytes."""

import numpy as np

from ascend_sim.checks.touches import Touches
from ascend_sim.hardware.units import Space
from ascend_sim.layout.region import Allocation, region


def test_a_clash_is_the_first_run_of_bytes_that_both_use():
    rng, gm, clashes = np.random.default_rng(0), Allocation(Space.GM, 0, 400), 0
    for _ in range(300):
        sides, used = [], np.zeros((2, gm.size), np.uint8)
        for marks in used:
            fields = rng.integers([0, 1, 1, 1], [200, 9, 4, 40], (3, 4)).tolist()
            sides.append([region(gm, start, run, (count, stride)) for start, run, count, stride in fields])
            for touched in sides[-1]:
                touched.view(marks)[...] = 1
        both = used.all(axis=0)
        first = int(both.argmax())
        expected = (gm, (first, first + int(both[first:].argmin()))) if both.any() else None
        assert Touches(reads=sides[0]).clash_with(Touches(writes=sides[1])) == expected
        assert Touches(reads=sides[0]).clash_with(Touches(reads=sides[1])) is None
        clashes += both.any()
    assert 50 < clashes < 250
