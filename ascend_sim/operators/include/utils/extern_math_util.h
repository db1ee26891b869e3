// Arithmetic that says whether its result fits.
#pragma once

namespace ge {

template <typename A, typename B, typename Result>
bool AddOverflow(A a, B b, Result& sum) { return __builtin_add_overflow(a, b, &sum); }
template <typename A, typename B, typename Result>
bool MulOverflow(A a, B b, Result& product) { return __builtin_mul_overflow(a, b, &product); }

}  // namespace ge
