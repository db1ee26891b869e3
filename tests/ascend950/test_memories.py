"""What the Ascend 950 says of its own memories."""

from support.adhoc import assert_silent, run_adhoc

from ascend_sim.lang import float32

SOC = "Ascend950PR_9589"


def test_a_dump_names_the_bias_table_as_the_chips_does():
    async def aic(core, gm):
        core.dump_tensor(core.bt.alloc(16, float32), 7, 16)

    assert "position=BIAS" in run_adhoc(aic=aic, soc=SOC).printed


def test_all_of_ub_can_be_reached_though_the_platform_keeps_some_back():
    async def aiv(core, gm):
        assert core.get_ub_size_in_bytes() == 248 * 1024
        core.duplicate(core.ub.alloc(64 * 1024, float32), 0)

    assert_silent(run_adhoc(aiv=aiv, soc=SOC))
