"""The enums of the Reg API. C++ gets them from here, with these numbers."""

from enum import IntEnum

from ascend_sim.arch.ascend950.table import cpp


def _declared(name: str, members: str, first: int = 0) -> type[IntEnum]:
    numbers = {member: number for number, member in enumerate(members.split(), first) if member != "-"}
    listed = ", ".join(f"{member} = {number}" for member, number in numbers.items())
    cpp(f"namespace Reg {{ enum class {name} {{ {listed} }}; }}")
    return IntEnum(name, numbers, module=__name__)  # type: ignore[return-value]


RegLayout = _declared("RegLayout", "UNKNOWN ZERO ONE TWO THREE", -1)
SatMode = _declared("SatMode", "UNKNOWN NO_SAT SAT", -1)
IndexOrder = _declared("IndexOrder", "INCREASE_ORDER DECREASE_ORDER")
HighLowPart = _declared("HighLowPart", "LOWEST HIGHEST")
HistogramsBinType = _declared("HistogramsBinType", "BIN0 BIN1 BIN2 BIN3 BIN4 BIN5 BIN6 BIN7")
HistogramsType = _declared("HistogramsType", "FREQUENCY ACCUMULATE")
MaskPattern = _declared("MaskPattern", "ALL VL1 VL2 VL3 VL4 VL8 VL16 VL32 VL64 VL128 M3 M4 H Q - ALLF")
MemType = _declared("MemType", "VEC_STORE VEC_LOAD SCALAR_STORE SCALAR_LOAD VEC_ALL SCALAR_ALL")
MaskDist = _declared("MaskDist", "DIST_NORM DIST_US DIST_DS DIST_PACK")
LoadDist = _declared(
    "LoadDist",
    """DIST_NORM DIST_BRC_B8 DIST_BRC_B16 DIST_BRC_B32 - - DIST_US_B8 DIST_US_B16 DIST_DS_B8 DIST_DS_B16
    DIST_BDINTLV DIST_DINTLV_B8 DIST_DINTLV_B16 DIST_UNPACK_B8 DIST_UNPACK_B16 DIST_BLK DIST_E2B_B16
    DIST_E2B_B32 DIST_UNPACK_B32 DIST_DINTLV_B32 DIST_UNPACK4_B8""",
)
StoreDist = _declared(
    "StoreDist",
    """DIST_NORM_B8 DIST_NORM_B16 DIST_NORM_B32 DIST_FIRST_ELEMENT_B8 DIST_FIRST_ELEMENT_B16
    DIST_FIRST_ELEMENT_B32 DIST_PACK_B16 DIST_PACK_B32 DIST_INTLV_B8 DIST_INTLV_B16 DIST_PACK_B64
    DIST_INTLV_B32 DIST_PACK4_B32 - - - DIST_NORM""",
)
