"""The facts of the Ascend 950, from asc-devkit's pages on NPU architecture 3510."""

from dataclasses import replace

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.ascend950.cube.scales import FP8, SCALE_FRACTAL
from ascend_sim.arch.ascend950.soc import SCALE_BUFFERS
from ascend_sim.hardware.architecture import FlagMode
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.layout.dtypes import FLOATS, bfloat16, hifloat8, int8, int64, uint8, uint64

_DROPPED_PATHS = ((Space.L1, Space.GM), (Space.GM, Space.L0A), (Space.GM, Space.L0B))
_MOVABLE = (*A2.types.movable, int8, uint8, int64, uint64)

ASCEND_950 = replace(
    A2,
    name="Ascend 950",
    number=3510,
    alignment={**A2.alignment, **dict.fromkeys(SCALE_BUFFERS.values(), SCALE_FRACTAL)},
    paths={
        **{ends: path for ends, path in A2.paths.items() if ends not in _DROPPED_PATHS},
        (Space.L0C, Space.UB): A2.paths[Space.L0C, Space.L1],
    },
    types=A2.types._replace(
        movable=_MOVABLE,
        gathered_by_block=_MOVABLE,
        transposable=(*A2.types.transposable, bfloat16),
        cube_inputs=(*FLOATS, int8, *FP8, hifloat8),
    ),
    l0a_format="zN",
    loads_rectangles=True,
    matmul_clients=72,
    stores_wait_for_bypass=False,
    paces_every_block=True,
    flag_modes=(*A2.flag_modes, FlagMode(4, needs_all=False, to_other_kind=True, is_pairwise=True)),
    load_cache_bytes=32 * 1024,
    syncs_pointer_stores=True,  # its own SinCos relies on that
    dumped_spaces=(*A2.dumped_spaces, Space.BT, Space.FB),
    ordered_pipes=(Pipe.V,),
    mutex_queue_cores=(CoreKind.AIV,),
    sorts_nans_by_sign=True,  # the vendor's Sort pads with such a NaN
    pools_keep_place=True,
    peer_spaces={CoreKind.AIC: (Space.UB,), CoreKind.AIV: (Space.L1,)},
)
