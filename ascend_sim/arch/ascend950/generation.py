"""The Ascend 950, as the shared code sees it."""

from functools import partial

from ascend_sim.arch.a2.auto_sync import AutoSync
from ascend_sim.arch.a2.generation import GENERATION as A2
from ascend_sim.arch.ascend950.architecture import ASCEND_950
from ascend_sim.arch.ascend950.core import Core
from ascend_sim.arch.ascend950.cpp_target import CPP_TARGET
from ascend_sim.arch.ascend950.evidence import EVIDENCE
from ascend_sim.arch.ascend950.soc import Ascend950Soc
from ascend_sim.arch.ascend950.table import TABLE
from ascend_sim.hardware.soc import shipped_folder
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.generation import Generation

GENERATION = Generation(
    architecture=ASCEND_950,
    table=TABLE,
    cores=dict.fromkeys(CoreKind, Core),
    schema=Ascend950Soc,
    constants=shipped_folder() / "ascend_950.toml",
    formulas=A2.formulas,
    auto_sync=partial(AutoSync, architecture=ASCEND_950),
    cpp=CPP_TARGET,
    catlass_tile="tla::Shape<tla::Int<{}>, tla::Int<{}>, tla::Int<{}>>",
    evidence=EVIDENCE,
    usual_chip="Ascend950PR_9589",
    aliases=("Ascend950", "Ascend950PR"),
)
