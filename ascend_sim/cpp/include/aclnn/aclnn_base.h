// What every aclnn operator needs.
#pragma once

#include "aclnn/acl_meta.h"
