// ACL: the runtime and single operators. What each call does and refuses is in running/acl.
#pragma once

#include "acl/acl_base.h"
#include "acl/acl_op.h"
#include "acl/acl_rt.h"
#include "runtime/rt_ffts.h"

ASCEND_SIM_INLINE aclError aclInit(const char* configPath) { return ascend_sim::Status("init", configPath); }
ASCEND_SIM_INLINE aclError aclFinalize() { return ascend_sim::Status("finalize"); }
