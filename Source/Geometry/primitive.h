/* Planes, circles, spheres, cylinders and cones, and their fits to points.
 *
 * Least squares is by orthogonal distance, with Gauss-Newton steps in a frame that follows the
 * axis (Forbes, NPL report DITC 140/89). The minimum zone is a sequence of linear programmes on the
 * same derivatives. Both find the optimum nearest to their start. */
#ifndef TG_GEOMETRY_PRIMITIVE_H
#define TG_GEOMETRY_PRIMITIVE_H

#include "Geometry/transform.h"
#include "tomogauge/fit.h"

typedef struct tg__primitive {
    tg_fit_kind kind;
    tg__vec point, direction; /* a cone widens along its direction; a sphere's is arbitrary */
    double radius_mm;         /* a cone's is taken at `point` */
    double slope;             /* the tangent of a cone's half angle; else 0 */
} tg__primitive;

static inline bool tg__has_axis(const tg__primitive *shape)
{
    return shape->kind == TG_FIT_CYLINDER || shape->kind == TG_FIT_CONE;
}

static inline double tg__cone_degrees(const tg__primitive *cone)
{
    return 2 * atan(cone->slope) * 180 / G_PI;
}

/* Positive along a plane's direction, and away from a centre or axis; `normal` points that way. A
 * circle counts as the cylinder through it. */
TG_INLINE double tg__primitive_distance(tg__vec *normal, const tg__primitive *shape, tg__vec at)
{
    tg__vec arm = tg__sub(at, shape->point);
    double height = tg__dot(arm, shape->direction);
    if (shape->kind == TG_FIT_PLANE) {
        *normal = shape->direction;
        return height;
    }
    if (shape->kind != TG_FIT_SPHERE)
        arm = tg__step(arm, shape->direction, -height);
    double reach = tg__length(arm);
    *normal = tg__scale(arm, 1 / MAX(reach, 1e-300));
    if (shape->kind != TG_FIT_CONE)
        return reach - shape->radius_mm;
    double cosine = 1 / sqrt(1 + shape->slope * shape->slope);
    *normal = tg__scale(tg__step(*normal, shape->direction, -shape->slope), cosine);
    return (reach - shape->radius_mm - height * shape->slope) * cosine;
}

TG_INLINE tg__vec tg__primitive_project(const tg__primitive *shape, tg__vec at)
{
    tg__vec normal;
    double distance = tg__primitive_distance(&normal, shape, at);
    return tg__step(at, normal, -distance);
}

/* The same surface, with its point as near to `near` as that allows. */
tg__primitive tg__primitive_centred(tg__primitive shape, tg__vec near);

/* The same surface in its one spelling: a cone widens along its direction, and any other
 * direction's largest component is positive. */
tg__primitive tg__primitive_canonical(tg__primitive shape);

/* With NaN for the form and the residual. */
tg_fit_result tg__primitive_describe(const tg__primitive *shape);

/* A fit changes up to six parameters: shifts and tilts across the direction, then sizes. */
enum {
    TG__MOST_PARAMETERS = 6
};
int tg__parameter_count(tg_fit_kind kind);
tg__primitive tg__primitive_changed(tg__primitive shape, const double change[]);

typedef struct tg__fit_points {
    size_t count;
    const tg__vec *at;
    const double *weights; /* NULL if equal */
} tg__fit_points;

tg__vec tg__fit_centroid(tg__fit_points points);

/* Each point's distance, and a row of its derivatives by the parameters. */
void tg__primitive_linearise(double *distances, double (*rows)[TG__MOST_PARAMETERS],
                             const tg__primitive *shape, const tg__vec *at, size_t count);

/* The algebraic fit with this direction: a start for tg__fit_refine. False if there is none. */
bool tg__fit_guess(tg__primitive *out, tg_fit_kind kind, tg__vec direction, tg__fit_points points);

/* Moves `shape` to the least squares, in at most `most_steps`. Returns the root mean square
 * distance. */
double tg__fit_refine(tg__primitive *shape, tg__fit_points points, int most_steps);

/* Returns the same for a shape as it is. `information` gets the normal matrix, with rows as long as
 * the count of parameters. */
double tg__fit_assess(double *information, const tg__primitive *shape, tg__fit_points points);

/* Least squares with no start: directions are searched. Fails if the points leave it open. */
tg_status tg__fit_search(tg__primitive *out, double *rms_mm, tg_fit_kind kind,
                         tg__fit_points points);

/* The width of the narrowest zone between two parallel copies of a shape like `start`. */
tg_status tg__minimum_zone(double *width_mm, const tg__primitive *start, const tg__vec *at,
                           size_t count);

/* The change of `size` variables, none by more than its bound, that makes the largest
 * |value + row . change| least. Returns that. */
double tg__minimax(double *change, const double *values, double (*rows)[TG__MOST_PARAMETERS],
                   size_t count, int size, const double *bounds);

#endif
