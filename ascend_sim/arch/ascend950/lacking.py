"""What the Ascend 950 has dropped, and the names of its API that the simulator lacks."""

from ascend_sim.common.errors import KernelError
from ascend_sim.instructions.rules import illegal

LACKS_IT = "belongs to Atlas A2 and A3, and Ascend 950 lacks it"
# The intrinsics of the cube's side that it lacks, or has under other names.
DROPPED_CUBE_INTRINSICS = (
    r"load_gm_to_(ca|cb|cbuf)(_s4)?|load_cbuf_to_(ca_transpose|cb_transpose_s4|cb_sp)|img2colv2_cbuf_to_ca_s4"
    r"|create_c[ab]_matrix\w*|mad_s[4p]|set_l1_3d_size|set_nd_para|copy_cbuf_to_gm|copy_matrix_cc_to_cbuf_b4"
    r"|copy_gm_to_cbuf_multi_nd2nz_b\w+|set_aipp_spr_\d+|load_image_to_cbuf"
)
_QUANTISERS = ("Quantize", "Dequantize", "AntiQuantize")
REFUSED_TILINGS = [
    f"Get{name}{end}" for name in _QUANTISERS for end in ("MaxMinTmpSize", "TmpBufferFactorSize")
]
LACKING = {
    LACKS_IT: DROPPED_CUBE_INTRINSICS,
    "is a form of Matmul that ascend-sim lacks; split the result with Fixpipe": r"Split[MN]MatmulPolicy",
    "is a high-level call, or a form of one, that ascend-sim lacks for this chip": (
        rf"({'|'.join(_QUANTISERS)})(Config|Policy|Params)?|Ascend(De|Anti)?Quant(Policy|Param)"
        r"|Ascend(De|Anti)QuantConfig|TopK(Config|Algo|Order)"
    ),
    "is part of Ascend C's tensor API, which ascend-sim lacks": "Te",
}


def only_on_a2(what: str, remedy: str = "") -> KernelError:
    return illegal(f"{what} {LACKS_IT}", remedy)
