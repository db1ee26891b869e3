// The host's part of the SIMT test programs. A case leaves `out` in out.bin, for the test to judge.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "acl/acl.h"

constexpr int N = 4096;  // elements of `in`, which are 0, 1, 2, ..., and of `out`, which start as 0

class Case {
public:
    int *in, *out, *unset;
    const std::string name;
    const int flaw;  // 0 for the sound twin

    Case(int argc, char** argv) : name(argv[1]), flaw(argc > 2 ? atoi(argv[2]) : 0)
    {
        aclInit(nullptr), aclrtSetDevice(0);
        for (int** buffer : {&in, &out, &unset}) aclrtMalloc(reinterpret_cast<void**>(buffer), BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
        for (int place = 0; place < N; ++place) numbers[place] = place;
        aclrtMemcpy(in, BYTES, numbers.data(), BYTES, ACL_MEMCPY_HOST_TO_DEVICE);
        aclrtMemset(out, BYTES, 0, BYTES);
    }

    ~Case()
    {
        aclrtSynchronizeDevice();
        aclrtMemcpy(numbers.data(), BYTES, out, BYTES, ACL_MEMCPY_DEVICE_TO_HOST);
        Save("out.bin", numbers.data(), BYTES);
        for (int* buffer : {in, out, unset}) aclrtFree(buffer);
        aclrtResetDevice(0), aclFinalize();
    }

    static void Save(const char* path, const void* bytes, size_t size)
    {
        FILE* file = fopen(path, "wb");
        fwrite(bytes, 1, size, file);
        fclose(file);
    }

private:
    static constexpr size_t BYTES = N * sizeof(int);
    std::vector<int> numbers = std::vector<int>(N);
};
