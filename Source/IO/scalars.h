/* One stored number, at any alignment and in either byte order. */
#ifndef TG_IO_SCALARS_H
#define TG_IO_SCALARS_H

#include "Core/core.h"
#include "scalar.h"

#define TG__LOAD_AS(name, type)                                                                    \
    case name: {                                                                                   \
        type value;                                                                                \
        memcpy(&value, bytes, sizeof value);                                                       \
        return (double)value;                                                                      \
    }

TG_INLINE double tg__scalar_load(const char *bytes, tgw_scalar type, bool is_swapped)
{
    char turned[sizeof(double)];
    if (is_swapped) {
        for (size_t i = 0, size = tgw_scalar_bytes(type); i < sizeof turned; i++)
            turned[i] = i < size ? bytes[size - 1 - i] : 0;
        bytes = turned;
    }
    switch (type) {
        TG__LOAD_AS(TGW_UINT8, uint8_t)
        TG__LOAD_AS(TGW_INT8, int8_t)
        TG__LOAD_AS(TGW_UINT16, uint16_t)
        TG__LOAD_AS(TGW_INT16, int16_t)
        TG__LOAD_AS(TGW_UINT32, uint32_t)
        TG__LOAD_AS(TGW_INT32, int32_t)
        TG__LOAD_AS(TGW_UINT64, uint64_t)
        TG__LOAD_AS(TGW_INT64, int64_t)
        TG__LOAD_AS(TGW_FLOAT32, float)
        TG__LOAD_AS(TGW_FLOAT64, double)
    }
    return NAN;
}

#endif
