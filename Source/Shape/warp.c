#include "Shape/warp.h"

typedef struct entry {
    uint32_t kernel;
    float weight;
} entry;

/* The kernels sit at the vertices of ever finer icospheres, about 1.7 sigma apart. */
static const double sigmas[TG__WARP_LEVELS] = {0.65, 0.35, 0.18, 0.09};

/* A kernel ends at three sigmas, where it has fallen to 1%. */
static const double LAST_EXPONENT = 4.5;

static void add_entries(tg__warp_basis *basis, double *squares, const tg_mesh *centres, size_t j,
                        int level)
{
    tg__vec landmark = tg__load(basis->landmarks->vertices[j]);
    size_t first = basis->sizes[level];
    for (size_t k = 0; k < basis->sizes[level + 1] - first; k++) {
        tg__vec offset = tg__sub(landmark, tg__load(centres->vertices[k]));
        double exponent = tg__dot(offset, offset) / (2 * sigmas[level] * sigmas[level]);
        if (exponent >= LAST_EXPONENT)
            continue;
        entry e = {first + k, (float)(exp(-exponent) - exp(-LAST_EXPONENT))};
        g_array_append_val(basis->entries, e);
        squares[e.kernel] += e.weight * e.weight;
    }
}

tg_status tg__warp_basis_init(tg__warp_basis *out, const tg_mesh *landmarks)
{
    *out = (tg__warp_basis){landmarks, .sizes = {1, 13, 55, 217, 859}};
    out->entries = g_array_new(false, false, sizeof(entry));
    g_autoptr(tg_mesh) centres = NULL;
    g_autofree double *squares = NULL;
    TG_TRY(tg__icosphere(&centres, TG__WARP_LEVELS - 1));
    TG_TRY(tg__rest_shapes(&out->rest, landmarks));
    TG_ALLOCATE(out->starts, landmarks->vertex_count);
    TG_ALLOCATE_ZEROS(squares, out->sizes[TG__WARP_LEVELS]);
    for (size_t j = 0; j < landmarks->vertex_count; j++)
        for (int level = 0; level <= TG__WARP_LEVELS; level++) {
            out->starts[j][level] = out->entries->len;
            if (level < TG__WARP_LEVELS)
                add_entries(out, squares, centres, j, level);
        }
    /* A unit of any variable then moves the landmarks about as far, which speeds the descent. */
    for (size_t i = 0; i < out->entries->len; i++) {
        entry *e = &g_array_index(out->entries, entry, i);
        e->weight *= (float)(1 / sqrt(fmax(squares[e->kernel], 1)));
    }
    return TG_OK;
}

void tg__warp_basis_clear(tg__warp_basis *basis)
{
    g_free(basis->rest);
    g_free(basis->starts);
    g_clear_pointer(&basis->entries, g_array_unref);
}

/* Change of angles plus change of area, each growing without bound towards a fold. */
TG_INLINE double distort(tg__warped *warped, const uint32_t corners[3], const tg__rest_shape *rest,
                         double stiffness)
{
    tg__vec p[3], sides[3];
    for (int k = 0; k < 3; k++)
        p[k] = warped[corners[k]].direction;
    double top = 2 * rest->area, span = tg__span(p[0], p[1], p[2]);
    if (!(span > 0))
        return INFINITY;
    for (int k = 0; k < 3; k++) {
        sides[k] = tg__sub(p[(k + 1) % 3], p[k]);
        top += rest->weights[k] * tg__dot(sides[k], sides[k]);
    }
    double share = rest->area / span, of_span = stiffness * (0.5 - share * top / span);
    for (int k = 0; k < 3; k++) {
        int last = (k + 2) % 3;
        tg__vec pull =
            tg__step(tg__scale(sides[last], rest->weights[last]), sides[k], -rest->weights[k]);
        tg__vec *slope = &warped[corners[k]].slope;
        *slope = tg__step(tg__step(*slope, pull, 2 * stiffness * share),
                          tg__cross(p[(k + 1) % 3], p[last]), of_span);
    }
    return share * top + span / 2 - 3 * rest->area;
}

TG_VECTORISED double tg__warp_landmarks(tg__warped *out, const tg__warp_basis *basis,
                                        const tg__vec *warp, int levels, double stiffness)
{
    const tg_mesh *landmarks = basis->landmarks;
    const entry *entries = (const entry *)basis->entries->data;
    for (size_t j = 0; j < landmarks->vertex_count; j++) {
        tg__vec pushed = tg__load(landmarks->vertices[j]);
        for (uint32_t i = basis->starts[j][0]; i < basis->starts[j][levels]; i++)
            pushed = tg__step(pushed, warp[entries[i].kernel], entries[i].weight);
        double length = tg__length(pushed);
        out[j] = (tg__warped){.direction = tg__scale(pushed, 1 / length), .length = length};
    }
    double distortion = 0;
    for (size_t t = 0; levels > 0 && t < landmarks->triangle_count; t++)
        distortion +=
            distort(out, landmarks->triangles[t], &basis->rest[t], stiffness / (4 * G_PI));
    return distortion / (4 * G_PI);
}

/* The rotation is held as a Gibbs vector: along the axis, and as long as tan(angle / 2). */
static double gibbs_scale(const tg__warp_basis *basis)
{
    return 0.5 / sqrt((double)basis->landmarks->vertex_count);
}

tg_transform tg__warp_rotation(const tg__warp_basis *basis, const tg__vec *warp)
{
    double angle = 2 * atan(tg__length(warp[0]) * gibbs_scale(basis));
    return tg__rotation(tg__scale(tg__unit(warp[0]), angle), tg__vec_of(0, 0, 0));
}

TG_VECTORISED void tg__warp_slope(tg__vec *out, const tg__warp_basis *basis, const tg__vec *warp,
                                  int levels, const tg__warped *warped, tg__vec torque)
{
    const entry *entries = (const entry *)basis->entries->data;
    tg__vec gibbs = tg__scale(warp[0], gibbs_scale(basis));
    memset(out, 0, basis->sizes[levels] * sizeof *out);
    out[0] = tg__scale(tg__sub(torque, tg__cross(gibbs, torque)),
                       2 * gibbs_scale(basis) / (1 + tg__dot(gibbs, gibbs)));
    for (size_t j = 0; j < basis->landmarks->vertex_count; j++) {
        const tg__warped *w = &warped[j];
        tg__vec along = tg__step(w->slope, w->direction, -tg__dot(w->slope, w->direction));
        along = tg__scale(along, 1 / w->length);
        for (uint32_t i = basis->starts[j][0]; i < basis->starts[j][levels]; i++)
            out[entries[i].kernel] = tg__step(out[entries[i].kernel], along, entries[i].weight);
    }
}
