#include "numbers.h"

#include <charconv>

const char *tgw_parse_number(double *out, const char *first, const char *end)
{
    auto result = std::from_chars(first + (first < end && *first == '+'), end, *out);
    return result.ec == std::errc() ? result.ptr : nullptr;
}

char *tgw_print_float(char *out, float value)
{
    return std::to_chars(out, out + 16, value).ptr;
}

char *tgw_print_whole(char *out, uint32_t value)
{
    return std::to_chars(out, out + 10, value).ptr;
}
