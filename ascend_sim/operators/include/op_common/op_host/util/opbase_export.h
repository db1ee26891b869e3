// Marks what a library exports. A host part is one library, so it needs no mark.
#pragma once

#define OPBASE_API
