// A kernel's assert comes with the rest of the API.
#pragma once

#include "kernel_operator.h"
