"""Writes high-level-api.md from the manual's list of names, the table of declarations and the docstrings."""

import inspect
import re
from pathlib import Path

from ascend_sim.arch.a2.generation import GENERATION
from ascend_sim.instructions.calls import Call, Enumeration, HostFunction, Struct

TABLE = GENERATION.table
PAGE = Path(__file__).with_name("high-level-api.md")

# The vector calls that the manual lists for Atlas A2.
GROUPS = {
    "Maths": """Acos Acosh Asin Asinh Atan Atanh Axpy Ceil ClampMax ClampMin Cos Cosh CumSum Digamma Erf Erfc
        Exp Floor Fmod Frac Lgamma Log Log10 Log2 Power Round Sign Sin Sinh Tan Tanh Trunc Xor""",
    "Activations": "FasterGelu FasterGeluV2 GeGLU Gelu ReGlu Sigmoid Silu SwiGLU Swish",
    "Softmax": """AdjustSoftMaxRes LogSoftMax SimpleSoftMax SoftMax SoftmaxFlash SoftmaxFlashV2 SoftmaxFlashV3
        SoftmaxGrad SoftmaxGradFront""",
    "Normalisation": """BatchNorm DeepNorm GroupNorm LayerNorm LayerNormGrad LayerNormGradBeta Normalize
        RmsNorm WelfordFinalize WelfordUpdate""",
    "Reductions": """Mean ReduceAll ReduceAny ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceXorSum
        Sum""",
    "Quantisation": "AscendAntiQuant AscendDequant AscendQuant",
    "Sorting": "Concat Extract MrgSort Sort TopK",
    "Selection and indices": "Arange DropOut Select",
    "Shapes": "Broadcast Fill Pad TransData Transpose UnPad",
}
# In C++ these only rename the operands or results of other calls, so the table has no call of theirs.
RENAMINGS = {
    "Concat": ("`core.concat`", "It issues nothing, as Atlas A2 sorts scores as they lie"),
    "MrgSort": ("`core.mrg_sort`", "The basic call, and then `get_mrg_sort_result` if it stops early"),
}
REASONS = {}  # of those that are absent, by name
NOT_WRITTEN = "It has not been written"

INTRODUCTION = """# The high-level vector API

Ascend C's high-level vector calls work in C++ and Python kernels. Of those that the vendor's manual lists
for Atlas A2, **{present} of {total} are present**. Convolution and HCCL are absent, and a program that uses
an absent call is refused by its name.
The Ascend 950 has [its own forms of many](ascend-950.md#high-level-calls).
`python docs/high_level_api.py` writes this page.

Each call issues basic instructions in real scratch memory. So it has a time, and the [checks](checks.md) see
inside it. A diagnostic, the trace and the critical path name an instruction with its call, as in
`VEXP in Sigmoid`. The sequences are our own, after the manual's algorithms, so the last bits of a result
may differ from the chip's. So may a result outside the range of arguments that the manual allows.

```python
import numpy as np

import ascend_sim
from ascend_sim import lang


class Squash(lang.Kernel):
    def setup(self, host):
        self.x, self.y = host.input("x", 2048, lang.float16), host.output("y", 2048, lang.float16)

    async def aiv(self, core):
        most, least = lang.get_tanh_max_min_tmp_size((2048,), 2)
        x, y = (core.ub.alloc(2048, lang.float16) for _ in range(2))
        core.data_copy(x, self.x)
        core.signal(lang.HardEvent.MTE2_V)
        core.tanh(y, x, core.ub.alloc(most, lang.uint8))  # with `least`, it takes 16 rounds
        core.signal(lang.HardEvent.V_MTE3)
        core.data_copy(self.y, y)

    def reference(self, x):
        return {{"y": np.tanh(x)}}


assert ascend_sim.run(Squash, cores=1).verified
```

## Scratch and overlaps

| Case | What happens |
|---|---|
| No `sharedTmpBuffer` (`tmp` in Python) | It takes the stack buffer: the UB not yet handed out |
| Less scratch than the tiling API's maximum | The call works in rounds, which takes longer |
| Less than its minimum | The error `small_scratch` |
| An overlap that the manual forbids | `overlap`: an error if that spoils the result, and else a warning |

The host's functions, such as `GetTanhMaxMinTmpSize`, come with `tiling/tiling_api.h`, in an operator's host
part and in a program with a `main`. `ascend_sim.lang` has them in snake case, and they return their results.

## Time

No high-level call has been timed on a chip. For the maths and activation calls, the vector unit's busy time
was compared with that of the vendor's own instructions on this simulator, at 256 and 2,048 elements and with
ample and scarce scratch. It was between 15% less and 13% more. `Power` of int32 was compared for exponents
up to 10. With larger ones the vendor's may take much longer, as its steps grow with the exponent, and ours
with the exponent's number of bits.

The softmaxes, reductions and normalisations were compared in the same way, at one or more shapes each. They
were between 15% less and 12% more, but `BatchNorm` of fp16 without basic blocks was 24% less. Not compared
are `AdjustSoftMaxRes`, `ReduceMin`, `ReduceMean` and `ReduceAll`. The calls that move, select and quantise
were within 15%, but a padded `AscendDequant` to bf16 was 30% less.

The scalar code inside a call is charged less fully. Where that is the limit, as for one `SoftMax` of 8×256,
a launch took up to a third less time than with the vendor's code.
"""


def _name_in(declaration):
    return re.findall(r"(\w+)\(", declaration)[0]


def present():
    """The lowerings that each C++ name forwards to."""
    methods = {}
    for entry in TABLE:
        if isinstance(entry, Call) and entry.is_high_level:
            for name in dict.fromkeys(map(_name_in, entry.declarations)):
                methods.setdefault(name, []).append(entry.method)
    return methods


def _table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return f"## {title}\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _rows(name, methods):
    for method in methods:
        summary = " ".join(inspect.getdoc(method).split("\n\n")[0].split()).replace("|", r"\|")
        yield f"`{name}`", f"`core.{method.__name__}`", summary
    if name in RENAMINGS:
        yield f"`{name}`", *RENAMINGS[name]
    elif not methods:
        yield f"`{name}`", "absent", REASONS.get(name, NOT_WRITTEN)


def page():
    methods, groups = present(), {title: names.split() for title, names in GROUPS.items()}
    listed = [name for names in groups.values() for name in names]
    found = sum(name in methods or name in RENAMINGS for name in listed)
    parts = [INTRODUCTION.format(present=found, total=len(listed))]
    groups["Older names, and calls outside the list"] = sorted(methods.keys() - set(listed))
    for title, names in groups.items():
        if rows := [row for name in names for row in _rows(name, methods.get(name, []))]:
            parts.append(_table(title, ("Ascend C", "Python", "What it does"), rows))
    types = [x.python for x in TABLE if isinstance(x, Struct | Enumeration)]
    rows = sorted(
        (f"`{each.__name__}`", ", ".join(getattr(each, "_fields", None) or each.__members__))
        for each in types
        if ".high_level." in each.__module__
    )
    parts += [_table("Structs and enums", ("In `ascend_sim.lang`", "Fields or members"), rows)] * bool(rows)
    names = {_name_in(text) for x in TABLE if isinstance(x, HostFunction) for text in x.declarations}
    parts.append("## The host's functions\n\n" + ", ".join(f"`{name}`" for name in sorted(names)) + ".\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
