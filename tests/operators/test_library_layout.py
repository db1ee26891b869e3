"""A kernel's headers are found as a library's build lays them out."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim.operators.library import locate
from ascend_sim.operators.project import Project

OWN = Path("library/math/scale_add")


def write(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return Path(path).resolve()


@pytest.mark.parametrize(
    ("includer", "name", "found"),
    [
        ("a.cpp", "../near/x.h", "math/near/op_kernel/x.h"),
        ("arch22/a.h", "../../far/deep/x.h", "trial/norm/far/op_kernel/deep/x.h"),
        ("a.cpp", "../inc/x.h", "common/inc/op_kernel/x.h"),
        ("a.cpp", "../common/y.h", "common/include/kernel/y.h"),
        ("a.cpp", "y.h", "common/include/kernel/y.h"),
        ("arch22/a.h", "../inc/x.h", "common/inc/op_kernel/x.h"),
        ("a.cpp", "../../near/x.h", None),
        ("a.cpp", "../outside/x.h", None),
        ("a.cpp", "../*/x.h", None),
    ],
)
def test_a_name_leads_to_the_nearest_operator_of_the_library(includer, name, found):
    library = write("library/.git").parent
    for folder in ("math/near/op_kernel", "trial/near/op_kernel", "trial/norm/far/op_kernel/deep"):
        write(library / folder / "x.h")
    for path in ("common/inc/op_kernel/x.h", "common/include/kernel/y.h", "../outside/op_kernel/x.h"):
        write(library / path)
    project = OWN.resolve()
    assert locate(project, project / "op_kernel" / includer, name) == (found and library / found)


def test_a_kernels_file_is_found_by_its_function():
    write("op_kernel/arch35/entry.cpp", "__global__ void scale_add() {}")
    write("op_kernel/helpers.cpp")
    wanted = write("op_kernel/scale/entry.cpp", 'extern "C" __global__ __aicore__ void scale_add() {}')
    assert Project(Path.cwd()).kernel_source("ScaleAdd") == str(wanted)


def test_a_siblings_header_is_built_and_is_shown_at_its_own_path():
    shutil.copytree(Path(__file__).parent / "projects" / "generated_style", OWN)
    kernel = OWN / "op_kernel" / "scale_add.cpp"
    kernel.write_text('#include "../other/other.h"\nstatic_assert(SHARED == 3);\n' + kernel.read_text())
    write("library/norm/other/op_kernel/other.h", '#include "../inc/shared.h"\n')
    write("library/common/inc/op_kernel/shared.h", "constexpr int SHARED = missing;\n")
    x = np.ones(64, np.float32)
    with pytest.raises(sim.UsageError, match=r"^library/common/inc/op_kernel/shared\.h:1: .*'missing'"):
        sim.operator(OWN).run(x=x)
    write("library/common/inc/op_kernel/shared.h", "constexpr int SHARED = 3;\n")
    assert sim.operator(OWN).run(x=x, expect={"y": 2 * x}).verified
