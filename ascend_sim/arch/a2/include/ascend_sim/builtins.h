// What the vendor's compiler has built in for Atlas A2 alone. Code for several chips marks functions with these.
#pragma once

#define __simd_callee__ __aicore__
#define __simd_vf__ __aicore__
