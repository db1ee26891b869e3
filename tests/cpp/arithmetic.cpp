// `arithmetic ROUNDS` works out an address in so many rounds of a hash, and then fills a tile there.

#include <cstdlib>

#include "acl/acl.h"
#include "kernel_operator.h"

uint32_t Hashed(uint32_t value, uint32_t rounds)
{
    for (uint32_t i = 0; i < rounds; ++i) value = (value ^ (value >> 7)) * 0x9E3779B1u;
    return value;
}

__vector__ __global__ void Fill(uint32_t seed, uint32_t rounds)
{
    AscendC::LocalTensor<float> tile(AscendC::TPosition::VECCALC, 0, 1024);
    AscendC::Duplicate(tile[Hashed(seed, rounds) % 2 * 512], 1.0f, 512);
}

int main(int, char** argv)
{
    aclInit(nullptr);
    aclrtSetDevice(0);
    // The host runs the same function, and that is no time of the kernel's.
    Fill<<<2, nullptr, nullptr>>>(Hashed(1, 1000 * atoi(argv[1])), atoi(argv[1]));
    aclrtSynchronizeDevice();
    return 0;
}
