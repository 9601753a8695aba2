#include "Statistics/capability.h"

/* The mean range of two normal values, in standard deviations. */
#define RANGE_OF_TWO 1.128379

tg__capability tg__capability_of(const double *values, size_t count, double lower, double upper)
{
    tg__capability out = {0, NAN, NAN, NAN, NAN, NAN, 0};
    double sum = 0, ranges = 0, before = NAN, squares = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            continue;
        ranges += out.count++ ? fabs(values[i] - before) : 0;
        sum += before = values[i];
    }
    out.mean = out.count ? sum / (double)out.count : NAN;
    if (out.count < 2)
        return out;
    for (size_t i = 0; i < count; i++)
        squares += isfinite(values[i]) ? pow(values[i] - out.mean, 2) : 0;
    out.sd = ranges > 0 ? sqrt(squares / (double)(out.count - 1)) : 0;
    if (out.sd == 0)
        return out;
    out.cpk = fmin(upper - out.mean, out.mean - lower) / (3 * out.sd);
    double reach = 3 * ranges / (double)(out.count - 1) / RANGE_OF_TWO;
    out.control_lower = out.mean - reach;
    out.control_upper = out.mean + reach;
    for (size_t i = 0; i < count; i++)
        out.out_of_control += fabs(values[i] - out.mean) > reach;
    return out;
}
