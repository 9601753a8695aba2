#include "caller.h"

tgw_calls tgw_caller;
