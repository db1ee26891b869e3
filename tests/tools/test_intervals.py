"""A run's interval follows its kinds of work, and its widths come from series that the fit did not see."""

import numpy as np
import pandas as pd
import pytest
from support.adhoc import run_adhoc

from ascend_sim import load_soc, run
from ascend_sim.arch import generation_of
from ascend_sim.calibration.intervals import tie_margin_from, unseen_half_widths, widths_from
from ascend_sim.lang import float32

ACCURACY = load_soc().accuracy


def rows_with(spreads, series=6, each=40):
    """For each kind, series of that kind alone, whose errors are spread evenly up to a limit."""
    return pd.DataFrame(
        {
            "series": f"{kind}{number}",
            "off": off,
            "assumed": 0.0,
            **dict.fromkeys(ACCURACY.widths, 0.0),
            kind: 1.0,
        }
        for kind, limit in spreads.items()
        for number in range(series)
        for off in np.linspace(0, limit, each)
    )


def test_each_kind_gets_the_quantile_of_its_own_errors():
    widths = widths_from(rows_with({"matmul": 0.1, "scalar": 0.4}), ACCURACY)
    assert widths == pytest.approx({"matmul_error": 0.085, "scalar_error": 0.34}, rel=0.03)


def test_few_series_measure_no_width():
    assert widths_from(rows_with({"matmul": 0.1}, series=3), ACCURACY) == {}


def test_a_series_does_not_widen_its_own_interval():
    rows = rows_with({"vector": 0.1}, series=5)
    is_wild = rows.series == "vector0"
    rows.loc[is_wild, "off"] = 0.9
    widths = unseen_half_widths(rows, ACCURACY)
    assert widths[is_wild].max() < 0.1 < widths[~is_wild].min()


def test_the_margin_for_a_tie_grows_with_the_noise():
    ours, noise = np.linspace(100, 150, 60), np.random.default_rng(0).normal(size=60)

    def margin(size):
        rows = {"series": "s", "problem": "p", "predicted_us": ours, "measured_us": ours * (1 + size * noise)}
        return tie_margin_from(pd.DataFrame(rows))["tie_margin"]

    assert margin(0) < 0.01 < margin(0.04) < margin(0.08)


def test_a_kernel_is_known_by_its_work_and_not_by_its_name():
    async def aiv(core, gm):
        tile = core.ub.alloc(64, float32)
        for index in range(20_000):
            await core.get_value(tile, index % 64)

    loop, matmul = (
        run_adhoc(aiv=aiv, timing_only=True),
        run("basic_matmul", 2048, 2048, 4096, timing_only=True),
    )
    for result, kind in ((loop, "scalar"), (matmul, "matmul")):
        assert result.interval.kinds[kind] > 0.9 and sum(result.interval.kinds.values()) == pytest.approx(1)
        assert generation_of(result.soc).evidence.kernels[kind] in result.trust
        assert "no measurement covers" not in result.trust
        assert result.interval.half_width == pytest.approx(getattr(ACCURACY, f"{kind}_error"), rel=0.15)
