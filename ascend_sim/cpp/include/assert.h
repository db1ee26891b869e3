// Ascend C's assert takes a message after the condition, and the simulator reports it with its core and line.
// As the standard one, this header may be included again, with another NDEBUG.

#include "ascend_sim/printing.h"

#undef assert
#ifdef NDEBUG
#define assert(...) static_cast<void>(0)
#else
#define assert(...) ascendc_assert(__VA_ARGS__)
#endif
