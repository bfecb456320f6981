#include "prelude.h"

#include "control.cl"
#include "floats.cl"
#include "integers.cl"
#include "lanes.cl"
#include "memory.cl"
