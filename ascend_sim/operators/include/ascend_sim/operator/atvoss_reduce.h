// What a tiling that does without atvoss's templates may still take from its header for reductions.
#pragma once

#include "ascend_sim/operator/atvoss_tilings.h"

namespace Ops::Base {

constexpr uint64_t BASIC_BLOCK = 64 * 1024;

template <typename T, typename Count>
std::string VectorToString(const T* items, Count count)
{
    std::ostringstream text;
    for (Count place = 0; place < count; ++place) text << (place ? ", " : "") << items[place];
    return text.str();
}

template <typename T>
std::string VectorToString(const std::vector<T>& items) { return VectorToString(items.data(), items.size()); }

}  // namespace Ops::Base
