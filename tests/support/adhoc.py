"""Makes a kernel out of bare coroutines."""

from types import SimpleNamespace

import numpy as np

import ascend_sim
from ascend_sim.lang import HardEvent, Kernel, float16, float32, l0c_layout, nZ, zN, zZ


def kernel_of(aic=None, aiv=None, inputs=None, outputs=None):
    """Each coroutine takes the core and `gm`, which holds the named tensors and the scratch `x`, `y`, `h`."""

    class Adhoc(Kernel):
        def setup(self, host):
            self.gm = SimpleNamespace(
                x=host.input("x", (64, 256), float32),
                h=host.input("h", (256, 512), float16),
                y=host.workspace("y", (64, 256), float32),
            )
            for name, values in (inputs or {}).items():
                setattr(self.gm, name, host.input(name, values.shape, values.dtype))
            for name, (shape, dtype) in (outputs or {}).items():
                setattr(self.gm, name, host.output(name, shape, dtype))

    def method(body):
        async def program(self, core):
            await body(core, self.gm)

        return program

    for kind, body in (("aic", aic), ("aiv", aiv)):
        if body:
            setattr(Adhoc, kind, method(body))
    return Adhoc


def run_adhoc(aic=None, aiv=None, *, inputs=None, outputs=None, cores=1, **options):
    return ascend_sim.run(kernel_of(aic, aiv, inputs, outputs), inputs=inputs, cores=cores, **options)


def faults_of(result):
    """Its diagnostics, for a test that asks for overflow or NaN on purpose."""
    return [found for found in result.diagnostics if found.kind != "not_finite"]


def on_vector_unit(operation, *arrays, out=None, fill=None, warns=(), **options):
    """Load the arrays into UB, call `operation(core, dst, *sources)`, and return `dst`."""
    length, dtype = out or (arrays[0].size, arrays[0].dtype)
    inputs = {f"in{i}": array for i, array in enumerate((*arrays, *([] if fill is None else [fill])))}

    async def aiv(core, gm):
        sources = [core.ub.alloc(array.size, array.dtype) for array in arrays]
        dst = core.ub.alloc(length, dtype)
        for tensor, name in zip((*sources, dst), inputs, strict=False):
            core.data_copy_pad(tensor, getattr(gm, name))
        core.signal(HardEvent.MTE2_V)
        operation(core, dst, *sources)
        core.signal(HardEvent.V_MTE3)
        core.data_copy_pad(gm.out, dst)

    result = run_adhoc(aiv=aiv, inputs=inputs, outputs={"out": (length, np.dtype(dtype))}, **options)
    assert [found.kind for found in faults_of(result)] == list(warns) and result.ok, result.diagnostics
    return result.outputs["out"]


def stage_operands(core, gm_a, gm_b):
    """Bring two GM matrices into L0A and L0B, and return them with an accumulator."""
    (m, k), n, dtype = gm_a.shape, gm_b.shape[1], gm_a.dtype
    l1a, l1b = core.l1.alloc(zN(m, k, dtype), dtype), core.l1.alloc(zN(k, n, dtype), dtype)
    a, b = core.l0a.alloc(zZ(m, k, dtype), dtype), core.l0b.alloc(nZ(k, n, dtype), dtype)
    core.data_copy(l1a, gm_a)
    core.data_copy(l1b, gm_b)
    core.signal(HardEvent.MTE2_MTE1)
    core.load_data(a, l1a)
    core.load_data(b, l1b)
    core.signal(HardEvent.MTE1_M)
    return a, b, core.l0c.alloc(l0c_layout(m, n), np.int32 if dtype == np.int8 else float32)


def assert_reported(result, kind, *, says=(), marks=1, severity="error"):
    """One report of this kind and no other, pointing at `marks` lines that end in `# here`."""
    assert [(found.kind, found.severity) for found in result.diagnostics] == [(kind, severity)], "\n".join(
        map(str, result.diagnostics)
    )
    (found,) = result.diagnostics
    assert sum(at.code.endswith("# here") for at in found.locations) == marks, found
    for words in says:
        assert words in str(found), found
    assert result.ok == (severity == "warning")
    return found


def assert_silent(result):
    assert not result.diagnostics, "\n".join(map(str, result.diagnostics))
    assert result.time_us > 0 and result.verified is not False
