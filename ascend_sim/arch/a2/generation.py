"""Atlas A2 and A3, as the shared code sees them."""

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.auto_sync import AutoSync
from ascend_sim.arch.a2.core import CubeCore, VectorCore
from ascend_sim.arch.a2.cpp_target import CPP_TARGET
from ascend_sim.arch.a2.cube.mmad import mmad_cycles, peak_flops_per_cycle
from ascend_sim.arch.a2.loads.fractals import load_data_cycles
from ascend_sim.arch.a2.soc import RETIRED, A2Soc
from ascend_sim.arch.a2.table import TABLE
from ascend_sim.hardware.soc import shipped_folder
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.evidence import Evidence
from ascend_sim.instructions.generation import Formulas, Generation

GENERATION = Generation(
    architecture=A2,
    table=TABLE,
    cores={CoreKind.AIC: CubeCore, CoreKind.AIV: VectorCore},
    schema=A2Soc,
    constants=shipped_folder() / "atlas_a2.toml",
    formulas=Formulas(peak_flops_per_cycle, mmad_cycles, load_data_cycles),
    auto_sync=AutoSync,
    cpp=CPP_TARGET,
    retired=RETIRED,
    evidence=Evidence(
        chips=("Ascend910B1", "Ascend910B2", "Ascend910B3", "Ascend910B4", "Ascend910_9382"),
        kernels={
            "matmul": "fp16 and int8 matmuls",
            "copies": "elementwise operators and loops of copies",
            "vector": "sorts, quantisers and optimisers",
            "scalar": "element loops in UB and GM",
            "start_up": "launches of a few µs",
        },
        unmeasured={"cube.fp32_passes": "fp32 on the cube"},
    ),
)
