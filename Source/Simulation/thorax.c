/* A rib cage holds the organs. Fat, breasts and posture change the skin without them, and the
 * diaphragm and the heart vary without the skin, so the skin tells only part of what is inside. */
#include "Simulation/thorax.h"

enum {
    WAVES = 8
};

/* Millimetres. z runs from 0 at the waist to `height` at the neck. */
typedef struct build {
    double height, half_width, half_depth; /* the last two of the rib cage */
    double fat, belly, waist, breast, stoop, diaphragm, heart_size;
    tg__vec heart;
    struct {
        tg__vec number, amplitude;
        double phase;
    } waves[WAVES];
} build;

static double vary(tg__random *random, double mean, double sd)
{
    double z = tg__random_normal(random);
    return mean + sd * CLAMP(z, -2.5, 2.5);
}

static build draw_build(bool female, tg__random *random)
{
    build b;
    double size = vary(random, female ? 0.93 : 1.03, 0.04);
    b.height = size * vary(random, 400, 12);
    b.half_width = size * vary(random, 142, 7);
    b.half_depth = size * vary(random, 96, 7);
    b.fat = exp(vary(random, log(female ? 21 : 19), 0.3));
    b.belly = vary(random, b.fat - (female ? 22 : 14), 8);
    b.waist = vary(random, female ? 0.12 : 0.07, 0.03);
    b.breast = female ? vary(random, 18 + b.fat, 8) : vary(random, 8, 3);
    b.stoop = vary(random, 22, 9);
    b.diaphragm = vary(random, 0.3 + 0.002 * b.fat, 0.03);
    b.heart_size = size * vary(random, female ? 0.95 : 1.02, 0.05);
    b.heart.x = vary(random, 20, 5);
    b.heart.y = vary(random, -0.28 * b.half_depth, 4);
    b.heart.z = vary(random, b.height * (b.diaphragm + 0.17), 5);
    for (int w = 0; w < WAVES; w++) {
        for (int axis = 0; axis < 3; axis++) {
            b.waves[w].number.at[axis] = vary(random, 0, 0.012);
            b.waves[w].amplitude.at[axis] = vary(random, 0, axis < 2 ? 1.5 : 1);
        }
        b.waves[w].phase = 2 * G_PI * tg__random_uniform(random);
    }
    return b;
}

static tg__vec straighten(const build *b, tg__vec p)
{
    tg__vec q = p;
    for (int w = 0; w < WAVES; w++)
        q = tg__step(q, b->waves[w].amplitude,
                     sin(tg__dot(b->waves[w].number, p) + b->waves[w].phase));
    q.y += b->stoop * 4 * pow(q.z / b->height - 0.55, 2);
    return q;
}

static double bump(double distance, double width)
{
    return exp(-distance * distance / (2 * width * width));
}

/* Below 1 within a cross-section that is squarer than an ellipse. */
static double rounded(double x, double y)
{
    return x * x * sqrt(fabs(x)) + y * y * sqrt(fabs(y));
}

static bool in_torso(const build *b, tg__vec q)
{
    double up = q.z / b->height, narrowing = 1 - b->waist * bump(up, 0.25);
    double width = (b->half_width + b->fat) * (narrowing + 0.1 * bump(up - 0.82, 0.12));
    double depth = (b->half_depth + b->fat) * (1 - 0.25 * bump(up - 1, 0.2));
    if (q.y < 0)
        depth +=
            b->belly * bump(up - 0.05, 0.2) +
            b->breast * bump(hypot(fabs(q.x) - 0.58 * b->half_width, q.z - 0.55 * b->height), 38);
    double shoulder = MAX(up - 0.74, 0) / 0.2;
    bool neck = up > 0.8 && hypot(q.x, q.y) < 0.33 * b->half_width + 0.5 * b->fat;
    return neck || rounded(q.x / width, q.y / depth) + shoulder * shoulder < 1;
}

/* Below 1 within the heart, whose long axis points left, forwards and down. */
static double heart_level(const build *b, tg__vec q)
{
    tg__vec from = tg__scale(tg__sub(q, b->heart), 1 / b->heart_size);
    double along = tg__dot(from, tg__unit(tg__vec_of(0.7, -0.4, -0.55)));
    return sqrt(pow(along / 64, 2) + (tg__dot(from, from) - along * along) / (46 * 46));
}

static uint8_t label_at(const build *b, tg__vec p)
{
    tg__vec q = straighten(b, p);
    if (p.z < 0 || p.z > b->height || !in_torso(b, q))
        return 0;
    double up = q.z / b->height, heart = heart_level(b, q), apex = MAX(up - 0.45, 0) / 0.42;
    if (rounded(q.x / b->half_width, q.y / b->half_depth) + apex * apex * apex > 0.9)
        return TG__TORSO;
    if (heart < 1)
        return TG__HEART;
    double across = (fabs(q.x) / b->half_width - 0.5) / 0.42, deep = q.y / (0.92 * b->half_depth);
    double dome = b->diaphragm + (q.x < 0 ? 0.11 : 0.08) * (1 - pow(across, 2) / 2 - deep * deep);
    bool in_lung = heart > 1.1 && up > dome && across > -0.85 &&
                   rounded(across * 0.9 + 0.45 * apex * apex, deep) + pow(apex, 3) < 1;
    return !in_lung ? TG__TORSO : q.x < 0 ? TG__RIGHT_LUNG : TG__LEFT_LUNG;
}

tg_status tg__thorax_new(tg_volume **out, float clavicles[2][3], bool female, double spacing_mm,
                         tg__random *random)
{
    build b = draw_build(female, random);
    tg__vec low = tg__vec_of(-1.12 * (b.half_width + b.fat) - 25, -b.half_depth - b.fat - 110, -8);
    tg__vec high = tg__vec_of(-low.x, b.half_depth + b.fat + 25, b.height + 8);
    tg_grid grid = tg_grid_make(0, 0, 0, spacing_mm);
    for (int axis = 0; axis < 3; axis++) {
        grid.size[axis] = (int64_t)ceil((high.at[axis] - low.at[axis]) / spacing_mm) + 2;
        grid.origin_mm[axis] = low.at[axis];
    }
    TG_TRY(tg_volume_new(out, &grid, TG_UINT8));
    uint8_t *voxels = (*out)->voxels;
#pragma omp parallel for schedule(dynamic)
    for (int64_t z = 0; z < grid.size[2]; z++)
        for (int64_t y = 0; y < grid.size[1]; y++)
            for (int64_t x = 0; x < grid.size[0]; x++)
                voxels[tg__voxel_index(&grid, x, y, z)] =
                    label_at(&b, tg__step(low, tg__vec_of(x, y, z), spacing_mm));
    for (int side = 0; side < 2; side++) {
        tg__vec at = tg__vec_of((side ? 0.14 : -0.14) * b.half_width, low.y, 0.86 * b.height);
        while (at.y < high.y && !label_at(&b, at))
            at.y += 0.25;
        tg__store(clavicles[side], at);
    }
    return TG_OK;
}
