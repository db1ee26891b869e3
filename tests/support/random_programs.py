"""Random mixed kernels. Every wait follows its set in program order, so none deadlocks; most race."""

import random

from ascend_sim.lang import HardEvent, Pipe, float16, float32, l0c_layout, nZ, zN, zZ
from support.adhoc import kernel_of

_CUBE_EVENTS = ["MTE2_MTE1", "MTE1_MTE2", "MTE1_M", "M_MTE1", "M_FIX", "FIX_M", "FIX_MTE2", "M_S", "S_MTE2"]
_VECTOR_EVENTS = ["MTE2_V", "V_MTE2", "V_MTE3", "MTE3_V", "MTE2_MTE3", "MTE3_MTE2", "V_S", "S_V"]


def random_kernel(seed, length, sync_share=0.5):
    """All cores go through the same phases, with a random cross-core meeting after each."""
    meetings = random.Random(seed).choices(["all", "to_vectors", "to_cube", "siblings", "none"], k=3)

    async def program(core, gm, work, events, pipes):
        rng, pending = random.Random(f"{seed} {core.block_idx} {events[0]}"), []
        for meeting in meetings:
            for _ in range(length):
                if rng.random() > sync_share:
                    work(rng)
                elif (choice := rng.random()) < 0.1:
                    core.pipe_barrier(rng.choice(pipes))
                elif choice < 0.3:
                    await core.pipe_barrier(Pipe.ALL)
                elif choice < 0.65 and pending:
                    core.wait_flag(*pending.pop(rng.randrange(len(pending))))
                elif (flag := (HardEvent(rng.choice(events)), rng.randrange(2))) not in pending:
                    core.set_flag(*flag)
                    pending.append(flag)
            await _meet(core, meeting, rng.choice(pipes), is_cube=events is _CUBE_EVENTS)
        for flag in pending:
            core.wait_flag(*flag)

    def gm_tile(rng, matrix, rows, cols):
        top, left = rng.randrange(matrix.shape[0] - rows + 1), rng.randrange(matrix.shape[1] - cols + 1)
        return matrix[top : top + rows, left : left + cols]

    async def aic(core, gm):
        l1 = [core.l1.alloc(zN(64, 64, float16), float16) for _ in range(2)]
        a, b = core.l0a.alloc(zZ(64, 64, float16), float16), core.l0b.alloc(nZ(64, 64, float16), float16)
        c = core.l0c.alloc(l0c_layout(64, 64), float32)

        def work(rng):
            rng.choice(
                [
                    lambda: core.data_copy(rng.choice(l1), gm_tile(rng, gm.h, 64, 64)),
                    lambda: core.load_data(rng.choice([a, b]), rng.choice(l1)),
                    lambda: core.mmad(c, a, b, init=True, m=rng.choice([16, 64])),
                    lambda: core.fixpipe(gm_tile(rng, gm.y, 4, 24), c),
                    lambda: core.scalar_work(rng.randrange(1, 300)),
                ]
            )()

        await program(core, gm, work, _CUBE_EVENTS, [Pipe.MTE2, Pipe.MTE1, Pipe.M, Pipe.FIX])

    async def aiv(core, gm):
        ub = [core.ub.alloc((8, 24), float32) for _ in range(6)]

        def work(rng):
            rng.choice(
                [
                    lambda: core.data_copy_pad(rng.choice(ub), gm_tile(rng, rng.choice([gm.x, gm.y]), 8, 21)),
                    lambda: core.data_copy_pad(gm_tile(rng, gm.y, 3, 17), rng.choice(ub)),
                    lambda: core.div(*rng.choices(ub, k=3)),
                ]
            )()

        await program(core, gm, work, _VECTOR_EVENTS, [Pipe.MTE2, Pipe.V, Pipe.MTE3])

    return kernel_of(aic, aiv)


async def _meet(core, meeting, pipe, is_cube):
    if meeting == "all":
        await core.sync_all()
    elif meeting == "siblings" and not is_cube:
        core.cross_core_set_flag(1, pipe, 2)
        await core.cross_core_wait_flag(2)
    elif meeting == ("to_vectors" if is_cube else "to_cube"):
        core.cross_core_set_flag(2, pipe, int(is_cube))
    elif meeting.startswith("to_"):
        await core.cross_core_wait_flag(int(not is_cube))
