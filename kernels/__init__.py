"""The built-in kernels. Each uses only `ascend_sim.lang` and `ascend_sim.blocks`, as yours would."""
