"""Operator projects: `op_host/` declares an operator and tiles it, and `op_kernel/` has its kernel.

A run goes through these steps:
- `host_part` builds and asks the host's code, which gives a `definition`;
- `call` holds the user's tensors and attributes to that definition;
- `planning` runs InferShape and the tiling function, which give a `tiling`;
- `kernel_build` generates what the vendor's build would, for that key and those types;
- `launch` starts the kernel.
`run` puts them together as a kernel of the simulator.
"""
