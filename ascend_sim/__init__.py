"""A cycle-approximate simulator of Huawei's Ascend NPU: values, time and races from one run.

Kernels are written with `ascend_sim.lang` and `ascend_sim.blocks`. The names here are listed in
`__init__.pyi`, and load on first use, so that the command line starts quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
