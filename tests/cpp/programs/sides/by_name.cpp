#include "kernel_operator.h"

#ifdef __NPU_ARCH__
extern "C" __global__ __vector__ void by_name(int x) { AscendC::printf("by name %d\n", x); }
#endif
