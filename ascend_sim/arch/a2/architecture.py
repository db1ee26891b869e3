"""The facts of Atlas A2 and A3, from asc-devkit's pages on NPU architecture 2201."""

from ascend_sim.hardware.architecture import Architecture, FlagMode, LegalTypes, Path
from ascend_sim.hardware.units import CoreKind, HardEvent, Pipe, Space
from ascend_sim.layout.dtypes import bfloat16, float16, float32, int4, int8, int16, int32, uint16, uint32

A2 = Architecture(
    name="Atlas A2/A3",
    number=2201,
    pipes={
        CoreKind.AIC: (Pipe.S, Pipe.MTE2, Pipe.MTE1, Pipe.M, Pipe.FIX, Pipe.MTE3),
        CoreKind.AIV: (Pipe.S, Pipe.MTE2, Pipe.V, Pipe.MTE3),
    },
    spaces={
        CoreKind.AIC: (Space.L1, Space.L0A, Space.L0B, Space.L0C, Space.BT, Space.FB),
        CoreKind.AIV: (Space.UB,),
    },
    alignment={
        Space.GM: 1,
        Space.L1: 32,
        Space.L0A: 512,
        Space.L0B: 512,
        Space.L0B_INDEX: 128,
        Space.L0C: 64,
        Space.BT: 64,
        Space.FB: 128,
        Space.UB: 32,
        Space.SPR: 1,
    },
    paths={
        (Space.GM, Space.UB): Path(Pipe.MTE2, "MOV_OUT_TO_UB"),
        (Space.GM, Space.L1): Path(Pipe.MTE2, "MOV_OUT_TO_L1"),
        (Space.GM, Space.L0A): Path(Pipe.MTE2, "MOV_OUT_TO_L0A"),
        (Space.GM, Space.L0B): Path(Pipe.MTE2, "MOV_OUT_TO_L0B"),
        (Space.UB, Space.GM): Path(Pipe.MTE3, "MOV_UB_TO_OUT"),
        (Space.L1, Space.GM): Path(Pipe.MTE3, "MOV_L1_TO_OUT"),
        (Space.UB, Space.UB): Path(Pipe.V, "MOV_UB_TO_UB"),
        (Space.L1, Space.BT): Path(Pipe.MTE1, "MOV_L1_TO_BT"),
        (Space.L1, Space.FB): Path(Pipe.FIX, "MOV_L1_TO_FB"),
        (Space.L1, Space.L0A): Path(Pipe.MTE1, "LOAD_2D"),
        (Space.L1, Space.L0B): Path(Pipe.MTE1, "LOAD_2D"),
        (Space.L0C, Space.GM): Path(Pipe.FIX, "FIX_L0C_TO_DST"),
        (Space.L0C, Space.L1): Path(Pipe.FIX, "FIX_L0C_TO_DST"),
    },
    events=frozenset(HardEvent),
    event_ids=8,
    flag_modes=(
        FlagMode(0, is_chip_wide=True),
        FlagMode(1, set_by=(CoreKind.AIV,)),
        FlagMode(2, to_other_kind=True),
    ),
    cross_core_ids=16,
    cross_core_count_limit=15,
    vectors_per_cube=2,
    data_cache_line=64,
    fractal_bytes=512,
    accumulator_fractal_bytes=1024,
    ordered_mmad_fractals=10,
    types=LegalTypes(
        reals=(float16, float32),
        numbers=(float16, float32, int16, int32),
        bits=(int16, uint16),
        shiftable=(int16, uint16, int32, uint32),
        movable=(float16, float32, int16, int32, bfloat16, uint16, uint32),
        gathered_by_block=(uint16, uint32),
        cube_inputs=(float16, bfloat16, float32, int8, int4),
        accumulators=(float32, int32),
        atomic=(float16, bfloat16, float32, int8, int16, int32),
    ),
)
