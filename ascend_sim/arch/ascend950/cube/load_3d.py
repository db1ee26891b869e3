"""The load of a convolution's matrix. It writes strips along K, as far apart as a register says."""

from functools import partial
from typing import Any

import numpy as np

from ascend_sim.arch.a2.loads import load_3d as a2
from ascend_sim.arch.a2.loads.convolution_calls import (
    BYTE_TYPES,
    SETS_BOTH,
    WIDE_TYPES,
    set_load_data_repeat,
    unfold,
)
from ascend_sim.arch.a2.loads.fractals import LINES
from ascend_sim.arch.a2.loads.params import IsResetLoad3dConfig, LoadData3DParamsV2, LoadDataRepeatParam
from ascend_sim.arch.ascend950.cube.params import LoadDataRepeatParamWithStride
from ascend_sim.arch.ascend950.cube.scales import FP8
from ascend_sim.arch.ascend950.lacking import only_on_a2
from ascend_sim.arch.ascend950.table import call
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import illegal, require_field, require_same_type, require_type
from ascend_sim.layout.dtypes import hifloat8, int16, uint8, uint16
from ascend_sim.layout.layout import ceil_div
from ascend_sim.layout.tensor import Tensor

_STRIDE = Register("the stride of L3D_RPT", 0, Pipe.MTE1)
_SMALL_FLOATS = (*FP8, hifloat8)


class Load3D(a2.Load3D):
    dst_stride: int = 0  # in fractals

    @property
    def rows_at_a_time(self) -> int:
        return self.c0 if self.transposes else LINES

    def places(self) -> np.ndarray:
        lines, length = reversed(self.shape) if self.transposes else self.shape
        line, block = np.ogrid[:lines, : ceil_div(length, self.c0)]
        return block * self.dst_stride * LINES + line

    def check(self, placement: None) -> None:
        super().check(placement)
        if not self.dst_stride and self.places().shape[1] > 1:
            problem = "dstStride is 0, so this load would write all its strips over each other"
            raise illegal(problem, "give it to set_load_data_repeat_with_stride first")


@call("void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride& params)")
def set_load_data_repeat_with_stride(core: Issuer, params: LoadDataRepeatParamWithStride) -> None:
    """As `set_load_data_repeat`, and with the stride that `load_data_with_stride` needs."""
    require_field("dstStride", params.dst_stride, 65535)
    set_load_data_repeat(core, LoadDataRepeatParam(*params[:3]))
    core.note(_STRIDE, params.dst_stride)


@call(
    "template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, "
    "typename U = T> "
    "void LoadDataWithStride(Local<T> dst, Local<T> src, const LoadData3DParamsV2<PrimT<U>>& params)"
)
def load_data_with_stride(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    params: LoadData3DParamsV2,
    config: IsResetLoad3dConfig = SETS_BOTH,
) -> None:
    """As `load_data` of a convolution's matrix, with the stride that has been set."""
    require_same_type("a 3-D load", dst, src)
    require_type("a 3-D load", src.dtype, (*BYTE_TYPES, *_SMALL_FLOATS, int16, uint16, *WIDE_TYPES))
    if src.dtype in _SMALL_FLOATS:  # the padding is given as bits
        dst, src = dst.with_layout(1, uint8), src.with_layout(1, uint8)
    unfold(core, dst, src, params, config, partial(Load3D, dst_stride=core.register(_STRIDE)))


def load_packed(
    core: Issuer, dst: Tensor, src: Tensor, params: LoadData3DParamsV2, config: IsResetLoad3dConfig
) -> None:
    """Atlas A2's call. Ascend C derives a stride from one repeat, and from `enTranspose` even into L0B."""
    stride = ceil_div(params.k_extension if params.en_transpose else params.m_extension, LINES)
    core.set_register(_STRIDE, stride, is_incidental=True)
    load_data_with_stride(core, dst, src, params, config)


@call()
def set_load_data_boundary(core: Issuer, *_: Any) -> None:
    """Refused: this chip has no such register."""
    raise only_on_a2("the boundary register of the 3-D load", "split the load where its source wraps round")
