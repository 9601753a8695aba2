/* Which shells lie inside which. Each shell has six probes, at its extremes; lines along x through
 * them all are met with every triangle in one pass, and the signed crossings on either side of a
 * probe give the winding number of the other shells there. */
#include "Geometry/repair.h"

enum {
    PROBES = 6,     /* the lowest and the highest vertex on each axis */
    LEAST_BINS = 64 /* along an axis, so that most triangles find theirs empty */
};

typedef struct nesting {
    const tg_mesh *mesh;
    float (*probes)[3];
    /* The probes, binned by y and z. */
    uint32_t *bin_starts, *binned;
    int bins_across;
    tg__vec low, high;
    int32_t (*windings)[2]; /* for each probe, as counted below it and above it */
} nesting;

static void place_probes(nesting *nest, const uint32_t *shell_of, size_t count)
{
    const tg_mesh *mesh = nest->mesh;
    for (size_t p = 0; p < PROBES * count; p++)
        nest->probes[p][p % PROBES / 2] = p % 2 ? -INFINITY : INFINITY;
    for (size_t t = 0; t < mesh->triangle_count; t++)
        for (int corner = 0; corner < 3; corner++) {
            const float *vertex = mesh->vertices[mesh->triangles[t][corner]];
            float(*own)[3] = &nest->probes[PROBES * shell_of[t]];
            for (int axis = 0; axis < 3; axis++) {
                if (vertex[axis] < own[2 * axis][axis])
                    memcpy(own[2 * axis], vertex, sizeof *own);
                if (vertex[axis] > own[2 * axis + 1][axis])
                    memcpy(own[2 * axis + 1], vertex, sizeof *own);
            }
        }
}

static int bin_along(const nesting *nest, double value, int axis)
{
    double width = nest->high.at[axis] - nest->low.at[axis];
    double share = width > 0 ? (value - nest->low.at[axis]) / width : 0;
    return MIN((int)(share * nest->bins_across), nest->bins_across - 1);
}

static size_t bin_of(const nesting *nest, const float probe[3])
{
    return (size_t)bin_along(nest, probe[2], 2) * nest->bins_across + bin_along(nest, probe[1], 1);
}

static void bin_probes(nesting *nest, size_t probe_count)
{
    for (size_t p = 0; p < probe_count; p++)
        nest->bin_starts[bin_of(nest, nest->probes[p])]++;
    for (size_t bin = 0; bin < (size_t)nest->bins_across * nest->bins_across; bin++)
        nest->bin_starts[bin + 1] += nest->bin_starts[bin];
    for (size_t p = 0; p < probe_count; p++)
        nest->binned[--nest->bin_starts[bin_of(nest, nest->probes[p])]] = p;
}

/* Whether the line meets the triangle, and on which side of the probe: -1, or 0 below, 1 above.
 * Each edge is worked out from its lower end, so neighbours never both claim a line. */
static int crossing(bool *faces_up, const tg__vec corners[3], tg__vec probe)
{
    bool inside = false;
    for (int i = 0; i < 3; i++) {
        tg__vec a = corners[i], b = corners[(i + 1) % 3];
        if ((a.z > probe.z) == (b.z > probe.z))
            continue;
        tg__vec low = a.z < b.z ? a : b, high = a.z < b.z ? b : a;
        inside ^= (high.y - low.y) * (probe.z - low.z) > (probe.y - low.y) * (high.z - low.z);
    }
    if (!inside)
        return -1;
    tg__vec normal = tg__cross(tg__sub(corners[1], corners[0]), tg__sub(corners[2], corners[0]));
    *faces_up = normal.x > 0;
    return tg__dot(normal, tg__sub(corners[0], probe)) * normal.x > 0;
}

static void meet_triangle(nesting *nest, size_t triangle, size_t shell)
{
    tg__vec corners[3];
    int first[3], last[3];
    for (int i = 0; i < 3; i++)
        corners[i] = tg__corner(nest->mesh, triangle, i);
    for (int axis = 1; axis < 3; axis++) {
        double a = corners[0].at[axis], b = corners[1].at[axis], c = corners[2].at[axis];
        first[axis] = bin_along(nest, MIN(a, MIN(b, c)), axis);
        last[axis] = bin_along(nest, MAX(a, MAX(b, c)), axis);
    }
    for (int row = first[2]; row <= last[2]; row++) {
        const uint32_t *starts = &nest->bin_starts[(size_t)row * nest->bins_across];
        for (uint32_t i = starts[first[1]]; i < starts[last[1] + 1]; i++) {
            size_t probe = nest->binned[i];
            bool faces_up;
            int side = probe / PROBES == shell
                           ? -1
                           : crossing(&faces_up, corners, tg__load(nest->probes[probe]));
            if (side >= 0)
                nest->windings[probe][side] += faces_up == side ? 1 : -1;
        }
    }
}

tg_status tg__shell_surroundings(int32_t *out, const tg_mesh *mesh,
                                 const uint32_t *shell_of_triangle, size_t shell_count)
{
    size_t probe_count = PROBES * shell_count;
    int across = (int)sqrt((double)probe_count) + LEAST_BINS;
    g_autofree float(*probes)[3] = NULL;
    g_autofree uint32_t *bin_starts = NULL, *binned = NULL;
    g_autofree int32_t(*windings)[2] = NULL;
    TG_ALLOCATE_ZEROS(windings, probe_count);
    TG_ALLOCATE(probes, probe_count);
    TG_ALLOCATE(binned, probe_count);
    TG_ALLOCATE_ZEROS(bin_starts, (size_t)across * across + 1);
    nesting nest = {mesh, probes, bin_starts, binned, across, .windings = windings};
    tg__points_bounds(&nest.low, &nest.high, mesh->vertices, mesh->vertex_count);
    place_probes(&nest, shell_of_triangle, shell_count);
    bin_probes(&nest, probe_count);
    for (size_t t = 0; t < mesh->triangle_count; t++)
        meet_triangle(&nest, t, shell_of_triangle[t]);

    /* The count nearest to zero holds for the whole shell. */
    for (size_t s = 0; s < shell_count; s++) {
        int32_t least = INT32_MAX, most = INT32_MIN;
        for (int i = 0; i < 2 * PROBES; i++) {
            least = MIN(least, windings[PROBES * s + i / 2][i % 2]);
            most = MAX(most, windings[PROBES * s + i / 2][i % 2]);
        }
        out[s] = CLAMP(0, least, most);
    }
    return TG_OK;
}
