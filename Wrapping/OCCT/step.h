/* Open CASCADE's STEP reader and mesher. */
#ifndef TGW_OCCT_STEP_H
#define TGW_OCCT_STEP_H

#include "tomogauge/core.h"

TG_BEGIN_DECLS

typedef enum tgw_surface {
    TGW_PLANE,
    TGW_CYLINDER,
    TGW_CONE,
    TGW_SPHERE,
    TGW_TORUS,
    TGW_FREE_FORM
} tgw_surface;

/* In millimetres, where the assembly places it. */
typedef struct tgw_face {
    tgw_surface surface;
    double point[3], direction[3], radius, half_angle;
} tgw_face;

/* Hands over each face of each solid, or of each sheet if there is no solid. Its mesh strays by at
 * most `deflection` times the model's diagonal, and turns by at most `angle` radians a facet. A
 * face that cannot be meshed is a failure. */
typedef void (*tgw_face_taker)(const tgw_face *face, const double *vertices, size_t vertex_count,
                               const uint32_t *triangles, size_t triangle_count);
tg_status tgw_step_read(const char *path, double deflection, double angle, tgw_face_taker take);

TG_END_DECLS
#endif
