// A file that includes a header of this folder keeps the SIMT API, which comes with the compiler's built-in names.
#pragma once

#include <assert.h>
#include <math.h>

#include "ascend_sim/printing.h"
