"""Tables that give each pipe's busy time, and msprof's own files."""

import json
from pathlib import Path

import pytest

from ascend_sim import UsageError, calibrate, load_soc, run, validate

ADD = "vector_add 500000 --cores 4"


def test_a_right_total_from_two_wrong_parts_is_seen(ascend_sim):
    ours = run("vector_add", 500_000, cores=4, timing_only=True)
    loads, stores = ours.pipes["aiv_mte2"] * 1.25, ours.pipes["aiv_mte3"] / 1.1
    header = "command,time_us,aiv_mte2,AIV_MTE3_time(us),aic_cube"
    Path("t.csv").write_text(f"{header}\n{ADD},{ours.time_us},{loads},{stores},NA\n{ADD},,{loads},,\n")
    result = json.loads(ascend_sim("validate t.csv --json --jobs 1").stdout)
    assert result["score"] == 0 and len(result["rows"]) == 1 and not result["unused_columns"]
    assert [pipe["pipe"] for pipe in result["pipes"]] == ["aiv_mte2", "aiv_mte3", "aiv_mte2"]
    assert [pipe["error"] for pipe in result["pipes"]] == pytest.approx([-0.2, 0.1, -0.2])
    assert "-20.0%" in str(validate("t.csv", jobs=1))


def test_msprofs_files_are_read_alone_or_from_a_table(ascend_sim):
    command = "matmul_add 256 512 256"
    ascend_sim(f"run {command} --timing-only --profile board/prof")
    Path("board/t.csv").write_text(f"command,profile\n{command},prof\n")
    files = ("board/prof/OpBasicInfo.csv", "board/prof/PipeUtilization.csv")
    for found in (
        validate("board/t.csv", jobs=1),
        validate("board", command=command, jobs=1),
        validate(*files, command=command, jobs=1),
    ):
        assert len(found.rows) == 1 and {"aic_cube", "aic_fixpipe", "aiv_mte3"} <= set(found.pipes["pipe"])
        assert max(found.score, found.pipes.error.abs().max()) < 1e-4
    assert "aic_mte2" in str(validate(files[1], command=command, jobs=1))
    assert "give that with --command" in ascend_sim(f"validate {files[0]}", 2).stderr
    with pytest.raises(UsageError, match="a second launch"):
        validate("board", files[0], command=command)


def test_a_pipe_fixes_a_constant_that_the_total_hides():
    """The stores are hidden behind the loads, so only their busy time tells of their rate."""
    board = load_soc(None, {"dma.store_bytes_per_cycle": 60.0})
    fitted = '{ value = 77.3, origin = "fitted" }'
    Path("start.toml").write_text(f'extends = "Ascend910B3"\ndma.store_bytes_per_cycle = {fitted}\n')
    measured = run("vector_add", 500_000, cores=4, l2="warm", soc=board, timing_only=True)
    Path("t.csv").write_text(f"command,l2,aiv_mte3\n{ADD},warm,{measured.pipes['aiv_mte3']}\n")
    calibration = calibrate("t.csv", soc="start.toml", jobs=1)
    assert calibration.constants["dma.store_bytes_per_cycle"] == pytest.approx(60, rel=0.03)
    assert (
        calibration.uncertainty["dma.store_bytes_per_cycle"] < 0.1 < calibration.uncertainty["hbm.efficiency"]
    )
    assert "not by these rows" in str(calibration)
