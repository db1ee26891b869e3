// Programs made from the vendor's template include this. Its own calls compile an operator at run time, which the simulator lacks.
#pragma once

#include "acl/acl_op.h"
