import json

import pytest
from matplotlib.image import imread
from support.adhoc import run_adhoc

from ascend_sim.lang import HardEvent, Pipe, TBuf, TPipe, TPosition, float32


def chain(core, gm, first, second, third):
    """Each tile is made from the last, so no more than two are live at once."""
    core.data_copy(first, gm.x[0])
    core.signal(HardEvent.MTE2_V)
    core.abs(second, first)
    core.pipe_barrier(Pipe.V)
    core.abs(third, second)
    core.signal(HardEvent.V_MTE3)
    core.data_copy(gm.y[core.block_idx], third)


def test_allocations_with_their_lifetimes_and_the_peak():
    async def aiv(core, gm):
        chain(core, gm, *(core.ub.alloc(256, float32) for _ in range(3)))
        core.ub.alloc(512, float32)  # unused

    result = run_adhoc(aiv=aiv, cores=2)
    ub = result.memory_map().to_dict()["UB"]
    assert (ub["peak"], ub["touched"], result.buffers["UB"]["used"]) == (2048, 3072, 5120)
    first, second, third, unused = ub["allocations"]
    ((born, first_end),), ((second_start, _),), ((third_start, end),) = (
        tile["lifetimes_us"] for tile in (first, second, third)
    )
    assert born < second_start < first_end <= third_start < end <= result.time_us
    assert first["sources"] == ["x"] and "# unused" in unused["location"]["code"]
    assert (unused["start"], unused["size"], unused["touched"], unused["lifetimes_us"]) == (3072, 2048, 0, [])


def test_a_memory_that_is_taken_whole_shows_the_bytes_touched():
    async def aiv(core, gm):
        whole = TBuf(TPosition.VECCALC)
        TPipe(core).init_buffer(whole, core.ub.capacity)
        chain(core, gm, *(whole.get(float32)[at : at + 256] for at in (0, 1024, 8192)))

    result = run_adhoc(aiv=aiv)
    assert result.buffers["UB"] == {"used": 3072, "capacity": 196608}
    tiles = result.memory_map().to_dict()["UB"]["allocations"]
    assert [(tile["start"], tile["size"]) for tile in tiles] == [(0, 1024), (4096, 1024), (32768, 1024)]


@pytest.mark.parametrize("options", ["--memory-map --json", "--json --memory-map map.png --timing-only"])
def test_on_the_command_line(ascend_sim, options):
    result = json.loads(ascend_sim(f"run basic_matmul 32 32 64 {options}").stdout)
    assert result["memory_map"]["L1"]["peak"] == 2 * 2 * 32 * 64 and "L1" in result["buffers"]
    assert "png" not in options or imread("map.png").std() > 0.05


def test_the_table_and_a_bad_file(ascend_sim):
    assert "L0C: 1 of 128 KiB touched" in ascend_sim("run basic_matmul 16 16 16 --memory-map").stdout
    assert ".png" in ascend_sim("run basic_matmul 16 16 16 --memory-map map.txt", status=2).output
