// What the vendor's compiler has built in for the Ascend 950 alone.
#pragma once

#define __local_mem__ __ubuf__

#include "ascend_sim/element_types.h"
#include "ascend_sim/vector_function.h"
