"""Tensors of 8-bit and 4-bit floats as a kernel's inputs and outputs."""

import numpy as np
import pytest
from support.cube_950 import SOC

import ascend_sim
from ascend_sim.lang import HardEvent, Kernel, compare, decoded, encoded, fp8_e4m3, uint8
from ascend_sim.layout.array_files import save_array
from ascend_sim.layout.dtypes import SMALL_FLOATS, bytes_of, dtype_name


def copier(dtype):
    class Copier(Kernel):
        def setup(self, host):
            self.x, self.y = host.input("x", 128, dtype, low=0.25, high=1.5), host.output("y", 128, dtype)
            Copier.output = self.y

        async def aiv(self, core):
            size = bytes_of(128, dtype)
            tile = core.ub.alloc(size, uint8)
            core.data_copy(tile, self.x.with_layout(size, uint8))
            core.signal(HardEvent.MTE2_MTE3)
            core.data_copy(self.y.with_layout(size, uint8), tile)
            core.dump_tensor(tile.with_layout(4, dtype), 0, 4)

        def reference(self, x):
            return {"y": x}

    return Copier


@pytest.mark.parametrize("dtype", SMALL_FLOATS, ids=dtype_name)
@pytest.mark.parametrize("name", ["y.npy", "y.bin"])
def test_they_are_drawn_compared_saved_and_loaded_by_their_values(dtype, name):
    kernel = copier(dtype)
    first = ascend_sim.run(kernel, soc=SOC, cores=1)
    values = decoded(first.outputs["y"])
    assert first.verified and 0 <= values.min() < values.max() <= 2
    assert f"{values[3]:f}]" in "".join(first.printed)
    save_array(name, first.outputs["y"], kernel.output)
    again = ascend_sim.run(kernel, soc=SOC, cores=1, inputs={"x": name}, expect={"y": values}, seed=5)
    assert again.verified
    assert not ascend_sim.run(kernel, soc=SOC, cores=1, inputs={"x": name}, expect={"y": 2 * values}).verified


@pytest.mark.parametrize(("got", "passes"), [(1.0, True), (1.125, True), (0.9375, False), (1.25, False)])
def test_a_wider_reference_may_be_rounded_either_way(got, passes):
    assert compare("y", encoded(np.array([got]), fp8_e4m3), np.array([1.04])).passed == passes
