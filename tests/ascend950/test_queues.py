"""A vector core's queues have a mutex for each buffer, and hold no event ids."""

import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc

from ascend_sim.lang import HardEvent, Pipe, TBuf, TBufPool, TPipe, TQue, TQueBind, TQueConfig, float32
from ascend_sim.lang import TPosition as At

SOC, OLDER = "Ascend950PR_9589", "Ascend910B3"
DATA = np.random.default_rng(0).uniform(-2, 2, (6, 256)).astype(float32)
ROW_BYTES = DATA[0].nbytes


def run(aiv, soc=SOC):
    return run_adhoc(aiv=aiv, inputs={"data": DATA}, outputs={"out": (DATA.shape, float32)}, soc=soc)


def kinds(result):
    return {(found.kind, found.severity) for found in result.diagnostics}


def doubling(between=lambda core, queue, tile: None, de_que=lambda queue, tile: queue.de_que(), buffers=2):
    async def aiv(core, gm):
        pipe, inward, outward = TPipe(core), TQue(At.VECIN), TQue(At.VECOUT)
        for queue in (inward, outward):
            pipe.init_buffer(queue, buffers, ROW_BYTES)
        for row in range(len(DATA)):
            core.data_copy(tile := inward.alloc_tensor(float32), gm.data[row])
            inward.en_que(tile)
            between(core, inward, tile)
            tile = de_que(inward, tile)
            core.muls(made := outward.alloc_tensor(float32), tile, 2)
            inward.free_tensor(tile)
            outward.en_que(made)
            core.data_copy(gm.out[row], outward.de_que())
            outward.free_tensor(made)

    return aiv


def assert_doubles(result):
    np.testing.assert_array_equal(result.outputs["out"], 2 * DATA)


def test_a_second_buffer_lets_the_pipes_overlap():
    single, double = run(doubling(buffers=1)), run(doubling(buffers=2))
    for result in (single, double):
        assert_silent(result)
        assert_doubles(result)
    assert double.cycles < single.cycles


def test_a_kernel_may_use_event_id_0_beside_its_queues():
    aiv = doubling(lambda core, queue, tile: core.signal(HardEvent.MTE2_V, 0))
    assert_silent(run(aiv))
    assert ("double_set", "error") in kinds(run(aiv, OLDER))


def test_a_tensor_that_is_not_dequeued_still_races():
    result = run(doubling(de_que=lambda _, tile: tile))
    assert {("race", "error"), ("queue_misuse", "warning")} <= kinds(result)


def test_a_second_dequeue_gives_the_same_tensor_with_a_warning():
    def twice(queue, tile):
        queue.de_que()
        return queue.de_que()  # here

    result = run(doubling(de_que=twice))
    assert_reported(result, "queue_empty", severity="warning")
    assert_doubles(result)
    assert kinds(run(doubling(de_que=twice), OLDER)) == {("queue_empty", "error")}


def test_a_queue_that_never_held_a_tensor_has_none_to_give():
    async def aiv(core, gm):
        TPipe(core).init_buffer(queue := TQue(At.VECIN), 1, 32)
        queue.de_que(float32)  # here

    assert_reported(run(aiv), "queue_empty")


@pytest.mark.parametrize("consumers", [(), (At.VECCALC, At.VECOUT)])
def test_stages_order_the_pipes_of_their_positions(consumers):
    async def aiv(core, gm):
        config = TQueConfig(consumer_size=len(consumers), consumer=consumers)
        TPipe(core).init_buffer(queue := TQueBind(At.VECIN, At.VECOUT, 1, config), 2, ROW_BYTES)
        for row in range(len(DATA)):
            core.data_copy(tile := queue.alloc_tensor(float32), gm.data[row])
            queue.en_que(tile, At.VECIN, At.VECCALC)
            core.muls(tile, queue.de_que(float32, At.VECIN, At.VECCALC), 2)
            queue.en_que(tile, At.VECCALC, At.VECOUT)
            core.data_copy(gm.out[row], queue.de_que(float32, At.VECCALC, At.VECOUT))
            queue.free_tensor(tile)

    assert_silent(result := run(aiv))
    assert_doubles(result)
    assert not run(aiv, OLDER).ok  # there both stages are the event from MTE2 to MTE3


@pytest.mark.parametrize("is_allocated", [True, False])
def test_the_kernels_own_mutex_must_not_be_a_queues(is_allocated):
    async def aiv(core, gm):
        TPipe(core).init_buffer(queue := TQue(At.VECIN), 2, 32)
        own = core.alloc_mutex_id() if is_allocated else 0
        core.mutex_lock(Pipe.V, own)
        queue.free_tensor(queue.alloc_tensor(float32))  # here
        core.mutex_unlock(Pipe.V, own)
        assert own == 2

    result = run_adhoc(aiv=aiv, soc=SOC)
    if is_allocated:
        assert_silent(result)
    else:
        assert_reported(result, "mutex_misuse", says=["queues take the lowest ids"])


def test_a_pool_keeps_its_place_when_it_is_reset():
    async def aiv(core, gm):
        pipe, pool, buffer = TPipe(core), TBufPool(At.VECCALC), TBuf()
        pipe.init_buffer(TBuf(), 96)
        pipe.init_buf_pool(pool, 64)
        for _ in range(2):
            pool.init_buffer(buffer, 64)
            assert buffer.get(float32).address == 96
            pool.reset()

    assert_silent(run_adhoc(aiv=aiv, soc=SOC))


def test_a_freed_tile_is_found_among_all_that_a_vector_function_reads():
    def kernel(frees_early):
        async def aiv(core, gm):
            pipe, queues, sums = TPipe(core), [TQue(At.VECIN) for _ in range(3)], TBuf()
            for row, queue in enumerate(queues):
                pipe.init_buffer(queue, 1, ROW_BYTES)
                core.data_copy(tile := queue.alloc_tensor(float32), gm.data[row])
                queue.en_que(tile)
            pipe.init_buffer(sums, ROW_BYTES)
            unused, x, y = (queue.de_que() for queue in queues)
            queues[0].free_tensor(unused)
            if frees_early:
                queues[2].free_tensor(y)
            with core.vector_function() as vf:
                mask = vf.mask(float32)
                vf.store(sums.get(float32), vf.add(vf.load(x), vf.load(y), mask), mask)
            for queue, tile in zip(queues[1:], (x, y)[: 2 - frees_early], strict=False):
                queue.free_tensor(tile)

        return run_adhoc(aiv=aiv, inputs={"data": DATA}, soc=SOC)

    assert_silent(kernel(False))
    assert kinds(kernel(True)) == {("use_after_free", "error")}


@pytest.mark.parametrize("dtype", [np.uint8, np.int64])
def test_gm_is_filled_in_the_types_that_the_950_adds(dtype):
    async def aiv(core, gm):
        TPipe(core)
        core.init_global_memory(gm.out, 333, 7)

    assert_silent(result := run_adhoc(aiv=aiv, outputs={"out": (333, np.dtype(dtype))}, soc=SOC))
    assert (result.outputs["out"] == 7).all()
