#pragma once

#include <cstdint>

struct ScaleEachTiling {
    bool wantsSum;
    int64_t tensors;
};
