// What every aclnn operator needs.
#pragma once

#include "aclnn/acl_meta.h"

ASCEND_SIM_INLINE aclnnStatus aclnnInit(const char* configPath) { return ascend_sim::Status("read_settings", configPath); }
ASCEND_SIM_INLINE aclnnStatus aclnnFinalize() { return OK; }  // it unloads operators, and here they live outside the program
