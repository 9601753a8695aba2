/* The types in which files store numbers. */
#ifndef TGW_SCALAR_H
#define TGW_SCALAR_H

#include <stddef.h>

typedef enum tgw_scalar {
    TGW_UINT8,
    TGW_INT8,
    TGW_UINT16,
    TGW_INT16,
    TGW_UINT32,
    TGW_INT32,
    TGW_UINT64,
    TGW_INT64,
    TGW_FLOAT32,
    TGW_FLOAT64
} tgw_scalar;

static inline size_t tgw_scalar_bytes(tgw_scalar scalar)
{
    return scalar == TGW_FLOAT32 ? 4 : scalar == TGW_FLOAT64 ? 8 : (size_t)1 << scalar / 2;
}

#endif
