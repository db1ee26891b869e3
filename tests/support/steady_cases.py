"""Random long launches on small chips, for holding skipping against exact runs."""

import random
from dataclasses import dataclass

import ascend_sim
from ascend_sim.lang import HardEvent, Kernel, float16


@dataclass
class Stream(Kernel):
    """A double-buffered loop with no annotation. From turn `change_at` on, it does as `change` says."""

    turns: int
    tile: int = 4096
    held: int = 0  # tiles that a core goes round, or 0 if it never comes back to one
    change: str = ""
    change_at: int = 0

    def setup(self, host):
        self.x = host.input("x", (host.block_num, self.turns + 1, self.tile), float16)
        self.y = host.output("y", self.x.shape, float16)

    def _place(self, core, turn, change):
        held = 0 if change == "outgrows" else self.held
        return 0 if change == "shares" else core.block_idx, turn % held if held else turn

    def _additions(self, core, turn, change):
        if change == "grows":
            return 1 + (turn - self.change_at) // 40
        if change == "one core slows":
            return 12 if core.block_idx == 1 else 1
        return 300 if change == "spikes" and turn == self.change_at else 1

    async def aiv(self, core):
        buffers = [core.ub.alloc(self.tile, float16) for _ in range(2)]
        for stage in range(2):
            core.set_flag(HardEvent.MTE3_MTE2, stage)
        for turn in range(self.turns + core.block_idx % 2):
            change = self.change if turn >= self.change_at else ""
            stage, (row, place) = turn % 2, self._place(core, turn, change)
            core.wait_flag(HardEvent.MTE3_MTE2, stage)
            core.data_copy(buffers[stage], self.x[row, place], self.tile)
            core.signal(HardEvent.MTE2_V, stage)
            for _ in range(self._additions(core, turn, change)):
                core.adds(buffers[stage], buffers[stage], 1.0)
            core.signal(HardEvent.V_MTE3, stage)
            core.data_copy(self.y[core.block_idx, place], buffers[stage], self.tile)
            core.set_flag(HardEvent.MTE3_MTE2, stage)
        for stage in range(2):
            core.wait_flag(HardEvent.MTE3_MTE2, stage)


CHANGES = ["", "outgrows", "shares", "grows", "one core slows", "spikes"]


def random_launch(seed):
    """The arguments and the options of `run`."""
    rng = random.Random(seed)
    cores = rng.randint(2, 5)
    changes = {
        "chip.cube_cores": cores,
        "l2.capacity_mib": rng.choice([2, 6, 16, 64]),
        "hbm.tb_per_s": rng.choice([0.1, 0.3, 1.6]),
    }
    options = {"soc": ascend_sim.load_soc(rng.choice(["Ascend910B1", "Ascend910B3"]), changes)}
    kind = ("stream", "matmul", "stream", "mixed")[seed % 4]
    if kind == "stream":
        turns = rng.randint(1200, 2000) // cores
        change, change_at = CHANGES[seed // 2 % len(CHANGES)], rng.randrange(turns // 3, turns)
        held = rng.choice([4, 16] if change in ("outgrows", "shares") else [0, 16])
        return (Stream, turns, rng.choice([2048, 8192]), held, change, change_at), options
    tiles = rng.randint(50, 80) * cores // (1 + (kind == "mixed"))
    down = rng.randint(6, 20)
    m, n = 128 * down, 256 * (tiles // down) - rng.choice([0, 0, 0, 80])
    if kind == "mixed":
        return (
            rng.choice(["quant_matmul", "quant_optimized_matmul"]),
            m,
            n,
            rng.choice([512, 1024]),
        ), options
    options["swizzle"] = f"{rng.randint(1, 4)},{rng.randrange(2)}"
    return (rng.choice(["basic_matmul", "optimized_matmul"]), m, n, rng.choice([256, 512, 1024])), options
