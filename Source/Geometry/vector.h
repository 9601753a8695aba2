/* Points and directions in space. */
#ifndef TG_GEOMETRY_VECTOR_H
#define TG_GEOMETRY_VECTOR_H

#include "Core/core.h"

typedef union tg__vec {
    struct {
        double x, y, z;
    };
    double at[3];
} tg__vec;

TG_INLINE tg__vec tg__vec_of(double x, double y, double z)
{
    return (tg__vec){{x, y, z}};
}

TG_INLINE tg__vec tg__load(const float p[3])
{
    return tg__vec_of(p[0], p[1], p[2]);
}

TG_INLINE tg__vec tg__load_doubles(const double p[3])
{
    return tg__vec_of(p[0], p[1], p[2]);
}

TG_INLINE void tg__store(float out[3], tg__vec v)
{
    out[0] = (float)v.x;
    out[1] = (float)v.y;
    out[2] = (float)v.z;
}

TG_INLINE tg__vec tg__add(tg__vec a, tg__vec b)
{
    return tg__vec_of(a.x + b.x, a.y + b.y, a.z + b.z);
}

TG_INLINE tg__vec tg__sub(tg__vec a, tg__vec b)
{
    return tg__vec_of(a.x - b.x, a.y - b.y, a.z - b.z);
}

TG_INLINE tg__vec tg__scale(tg__vec v, double factor)
{
    return tg__vec_of(v.x * factor, v.y * factor, v.z * factor);
}

/* start + direction * distance */
TG_INLINE tg__vec tg__step(tg__vec start, tg__vec direction, double distance)
{
    return tg__add(start, tg__scale(direction, distance));
}

TG_INLINE double tg__dot(tg__vec a, tg__vec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

TG_INLINE tg__vec tg__cross(tg__vec a, tg__vec b)
{
    return tg__vec_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

TG_INLINE double tg__length(tg__vec v)
{
    return sqrt(tg__dot(v, v));
}

TG_INLINE double tg__distance(tg__vec a, tg__vec b)
{
    return tg__length(tg__sub(a, b));
}

/* Zero stays zero. */
TG_INLINE tg__vec tg__unit(tg__vec v)
{
    double length = tg__length(v);
    return length > 0 ? tg__scale(v, 1 / length) : v;
}

/* Some unit vector at right angles to `v`. */
TG_INLINE tg__vec tg__perpendicular(tg__vec v)
{
    bool mostly_x = fabs(v.x) > fabs(v.y);
    return tg__unit(tg__cross(v, tg__vec_of(!mostly_x, mostly_x, 0)));
}

#endif
