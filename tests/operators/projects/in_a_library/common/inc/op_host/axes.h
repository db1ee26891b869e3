#pragma once

#include "exe_graph/runtime/shape.h"

// Defined in the library's common sources.
int64_t LastSize(const gert::Shape& shape);
