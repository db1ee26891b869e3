"""What each timing mechanism does to kernels that no table of measurements holds."""

from ascend_sim import run


def test_cold_data_has_warm_code_and_reads_hbm():
    cold, layer, warm = (
        run("basic_matmul", 256, 256, 512, l2=l2, timing_only=True) for l2 in ("cold", "cold-data", "warm")
    )
    assert warm.time_us < layer.time_us < cold.time_us
    assert layer.l2_hit_rate == cold.l2_hit_rate < warm.l2_hit_rate
