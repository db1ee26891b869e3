// A kernel's printf comes with the rest of the API.
#pragma once

#include "kernel_operator.h"
