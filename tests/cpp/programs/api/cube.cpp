// c = a times b transposed, for 16 x 32 operands, in the compiler's own functions.
#include "kernel_operator.h"

__global__ __cube__ void product(__gm__ half* a, __gm__ half* b, __gm__ float* c)
{
    const auto aInL1 = (__cbuf__ half*)0, bInL1 = aInL1 + 512;
    copy_gm_to_cbuf_multi_nd2nz_b16(aInL1, a, 0, 1, 16, 32, 0, 32, 16, 1, 0);
    copy_gm_to_cbuf_multi_nd2nz_b16(bInL1, b, 0, 1, 16, 32, 0, 32, 16, 1, 0);
    pipe_barrier(PIPE_ALL);
    load_cbuf_to_ca((__ca__ half*)0, aInL1, 0, 2, 1, 0, 0, false, inc);
    load_cbuf_to_cb((__cb__ half*)0, bInL1, 0, 2, 1, 0, 0, false, inc);
    pipe_barrier(PIPE_ALL);
    mad((__cc__ float*)0, (__ca__ half*)0, (__cb__ half*)0, 16, 32, 16, 0, false, false, true);
    pipe_barrier(PIPE_ALL);
    set_nd_para(1);
    copy_matrix_cc_to_gm(c, (__cc__ float*)0, 0, 16, 16, 16, 16, 0, NoQuant, 0, false, true);
    ffts_cross_core_sync(PIPE_FIX, 1 | 0 << 4 | 3 << 8);
    wait_flag_dev(3);
}
