// What every file of a host part begins with. It is compiled once, and all builds share that.
#pragma once

// The vendor's headers and g++'s library bring these with them, and operators count on that.
#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

// g++'s library has it. With the empty pack, a library's own is preferred.
namespace std {
template <typename T, typename... None>
T __gcd(T a, T b, None...) { return gcd(a, b); }
}  // namespace std

#include <securec.h>

#include "register/op_impl_registry.h"

// What a library of the vendor's exports. Here all of a host part is one library.
#define FMK_FUNC_HOST_VISIBILITY
#define FMK_FUNC_DEV_VISIBILITY
