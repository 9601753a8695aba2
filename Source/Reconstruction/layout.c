#include "Reconstruction/layout.h"

/* Rows at shares of the height, and columns at degrees round the body from the front. */
typedef struct patch {
    int rows, columns;
    double low, high, first_degrees, last_degrees;
} patch;

static const struct {
    int count;
    const char *summary;
    patch patches[2];
} LAYOUTS[TG__LAYOUTS] = {
    {16, "even, front and sides", {{4, 4, 0.08, 0.85, -90, 90}}},
    {18, "clustered on the front", {{3, 6, 0.3, 0.6, -50, 50}}},
    {28, "clustered in a belt, front and sides", {{4, 7, 0.25, 0.55, -90, 90}}},
    {30, "even, front and sides", {{6, 5, 0.08, 0.88, -90, 90}}},
    {53,
     "clustered on the front, with a row on the left side",
     {{6, 8, 0.2, 0.7, -45, 45}, {5, 1, 0.2, 0.7, 90, 90}}}};

static const patch BACK[] = {{1, 2, 0.2, 0.2, 150, 210}, {1, 1, 0.7, 0.7, 180, 180}};
static const double SHOULDERS[] = {-0.75, -0.45, 0.45, 0.75}; /* of half the width */

char *tg__layout_name(int layout, int extras)
{
    return g_strdup_printf("M%d%s%s", LAYOUTS[layout].count, extras & TG__ON_BACK ? "b" : "",
                           extras & TG__ON_SHOULDERS ? "s" : "");
}

const char *tg__layout_summary(int layout)
{
    return LAYOUTS[layout].summary;
}

typedef struct stylus {
    tg__digitised *out;
    const tg__search *outer;
    tg__vec low, high;
} stylus;

/* Touches the surface on the way from afar to `aim`; failing that, as near to it as can be. */
static tg_status touch(stylus *s, tg__vec aim, tg__vec outwards)
{
    double far = tg__distance(s->low, s->high);
    float start[1][3], direction[1][3];
    outwards = tg__unit(outwards);
    tg__store(start[0], tg__step(aim, outwards, far));
    tg__store(direction[0], tg__scale(outwards, -1));
    tg__hit hit;
    TG_TRY(tg__search_rays(&hit, s->outer, start, direction, 1));
    tg__vec at = tg__step(aim, outwards, far - fabsf(hit.distance));
    if (hit.triangle == TG__NO_TRIANGLE) {
        tg__store(start[0], aim);
        TG_TRY(tg__search_closest(&hit, s->outer, start, NULL, 1, INFINITY));
        at = tg__closest_on_triangle(NULL, tg__search_mesh(s->outer), hit.triangle, aim);
    }
    tg__store(s->out->points[s->out->count++], at);
    return TG_OK;
}

/* The middle and the extent of the cross-section at a share of the height. */
static tg__vec section(tg__vec *extent, const stylus *s, double share)
{
    const tg_mesh *mesh = tg__search_mesh(s->outer);
    double z = s->low.z + share * (s->high.z - s->low.z);
    tg__vec low = s->high, high = s->low;
    for (size_t t = 0; t < mesh->triangle_count; t++)
        for (int side = 0; side < 3; side++) {
            tg__vec a = tg__corner(mesh, t, side), b = tg__corner(mesh, t, (side + 1) % 3);
            for (int axis = 0; a.z <= z && b.z > z && axis < 2; axis++) {
                double at = a.at[axis] + (b.at[axis] - a.at[axis]) * (z - a.z) / (b.z - a.z);
                low.at[axis] = MIN(low.at[axis], at);
                high.at[axis] = MAX(high.at[axis], at);
            }
        }
    *extent = tg__vec_of(fabs(high.x - low.x) + 1e-9, fabs(high.y - low.y) + 1e-9, 0);
    return tg__vec_of((low.x + high.x) / 2, (low.y + high.y) / 2, z);
}

static tg_status touch_patch(stylus *s, const patch *p)
{
    for (int row = 0; row < p->rows; row++) {
        tg__vec extent;
        tg__vec middle =
            section(&extent, s, p->low + (p->high - p->low) * row / MAX(p->rows - 1, 1));
        for (int column = 0; column < p->columns; column++) {
            double degrees = p->first_degrees +
                             (p->last_degrees - p->first_degrees) * column / MAX(p->columns - 1, 1);
            double angle = degrees * G_PI / 180;
            TG_TRY(touch(s, middle, tg__vec_of(extent.x * sin(angle), -extent.y * cos(angle), 0)));
        }
    }
    return TG_OK;
}

static void shake(float (*points)[3], size_t count, double sd_mm, tg__random *random)
{
    for (size_t i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            points[i][axis] += (float)(sd_mm * tg__random_normal(random));
}

tg_status tg__layout_digitise(tg__digitised *out, const tg__anatomy *subject,
                              const tg__search *outer, int layout, int extras, double noise_mm,
                              tg__random *random)
{
    *out = (tg__digitised){.landmark_count = subject->landmark_count, .noise_mm = noise_mm};
    stylus s = {out, .outer = outer};
    tg__points_bounds(&s.low, &s.high, subject->points, subject->parts[0].vertex_count);
    for (int i = 0; i < 2; i++) {
        TG_TRY(touch_patch(&s, &LAYOUTS[layout].patches[i]));
        if (extras & TG__ON_BACK)
            TG_TRY(touch_patch(&s, &BACK[i]));
    }
    if (extras & TG__ON_SHOULDERS) {
        const double shoulder_level = 0.2; /* a share of the height, as in a patch */
        tg__vec extent, middle = section(&extent, &s, shoulder_level);
        for (size_t i = 0; i < G_N_ELEMENTS(SHOULDERS); i++)
            TG_TRY(touch(&s, tg__step(middle, tg__vec_of(extent.x / 2, 0, 0), SHOULDERS[i]),
                         tg__vec_of(0, 0, 1)));
    }
    for (size_t i = 0; i < subject->landmark_count; i++) {
        memcpy(out->landmarks[i], subject->landmarks[i], sizeof *out->landmarks);
        out->landmark_numbers[i] = i;
    }
    shake(out->points, out->count, noise_mm, random);
    shake(out->landmarks, out->landmark_count, noise_mm, random);
    return TG_OK;
}
