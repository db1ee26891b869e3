"""Host calls in the shape of ACL's: gemm_ex, compiled single operators, and aclnn's two phases.

It owns their arguments' rules and the choice of a kernel. It reaches the chip only by launches on a stream.
"""

from ascend_sim.acl import aclnn
from ascend_sim.acl.blas import gemm_ex
from ascend_sim.acl.operators import OpModels, compile_ops

__all__ = ["OpModels", "aclnn", "compile_ops", "gemm_ex"]
