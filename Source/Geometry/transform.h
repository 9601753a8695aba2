/* Affine maps, and the one rigid fit. */
#ifndef TG_GEOMETRY_TRANSFORM_H
#define TG_GEOMETRY_TRANSFORM_H

#include "Core/random.h"
#include "Geometry/vector.h"
#include "tomogauge/mesh.h"

TG_INLINE tg__vec tg__apply_to_direction(const tg_transform *t, tg__vec v)
{
    return tg__vec_of(t->m[0][0] * v.x + t->m[0][1] * v.y + t->m[0][2] * v.z,
                      t->m[1][0] * v.x + t->m[1][1] * v.y + t->m[1][2] * v.z,
                      t->m[2][0] * v.x + t->m[2][1] * v.y + t->m[2][2] * v.z);
}

TG_INLINE tg__vec tg__apply(const tg_transform *t, tg__vec p)
{
    return tg__add(tg__apply_to_direction(t, p), tg__vec_of(t->m[0][3], t->m[1][3], t->m[2][3]));
}

/* The map that takes the unit axes to `axes` and zero to `origin`. */
tg_transform tg__frame(const tg__vec axes[3], tg__vec origin);
tg_transform tg__translation(tg__vec shift);
tg_transform tg__scaling(tg__vec factors);

/* About the line through `centre` along `turn`, by the length of `turn` in radians. */
tg_transform tg__rotation(tg__vec turn, tg__vec centre);

/* Uniform over all rotations about zero. */
tg_transform tg__random_rotation(tg__random *random);

/* `first`, then `second`. */
tg_transform tg__then(tg_transform first, tg_transform second);
tg_transform tg__inverse(tg_transform t);
double tg__determinant(const tg_transform *t);

/* The least-squares rotation and shift from `from` to `to` (Kabsch-Umeyama), never a mirror;
 * `scaled` adds a uniform scale. */
tg_status tg__rigid_fit(tg_transform *out, float (*from)[3], float (*to)[3], size_t count,
                        bool scaled);

/* The right-handed frame at the points' centre, widest axis first, and the variance along each.
 * NULL weights are equal. */
tg_status tg__principal_frame(tg_transform *frame, double variances[3], float (*points)[3],
                              const float *weights, size_t count);

#endif
