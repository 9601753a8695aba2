/* Which shells lie inside which. Each shell has six probes, at its extremes; lines along x through
 * them all are met with every triangle in one pass. */
#include "Geometry/repair.h"

enum {
    PROBES = 6, /* the lowest and the highest vertex on each axis */
    ALL_ODD = (1 << 2 * PROBES) - 1
};

typedef struct nesting {
    const tg_mesh *mesh;
    float (*probes)[3];
    /* The probes, binned by y and z. */
    uint32_t *bin_starts, *binned;
    int bins_across;
    tg__vec low, high;
    /* For a pair of shells, a bit for each probe and direction: whether its crossings are odd. */
    GHashTable *parities;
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
static int crossing(const tg__vec corners[3], tg__vec probe)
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
    return tg__dot(normal, tg__sub(corners[0], probe)) * normal.x > 0;
}

static bool box_encloses(const nesting *nest, size_t outer, size_t inner)
{
    float(*a)[3] = &nest->probes[PROBES * outer], (*b)[3] = &nest->probes[PROBES * inner];
    for (int axis = 0; axis < 3; axis++)
        if (a[2 * axis][axis] >= b[2 * axis][axis] ||
            a[2 * axis + 1][axis] <= b[2 * axis + 1][axis])
            return false;
    return true;
}

static void meet_triangle(nesting *nest, size_t triangle, size_t outer)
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
            size_t probe = nest->binned[i], inner = probe / PROBES;
            int side = box_encloses(nest, outer, inner)
                           ? crossing(corners, tg__load(nest->probes[probe]))
                           : -1;
            if (side < 0)
                continue;
            void *pair = GSIZE_TO_POINTER(outer << 32 | (inner ^ outer));
            size_t odd = GPOINTER_TO_SIZE(g_hash_table_lookup(nest->parities, pair));
            odd ^= (size_t)1 << (2 * (probe % PROBES) + side);
            g_hash_table_insert(nest->parities, pair, GSIZE_TO_POINTER(odd));
        }
    }
}

tg_status tg__shell_depths(uint32_t *depths, const tg_mesh *mesh, const uint32_t *shell_of_triangle,
                           size_t shell_count)
{
    size_t probe_count = PROBES * shell_count;
    int across = (int)sqrt((double)probe_count) + 64;
    g_autofree float(*probes)[3] = NULL;
    g_autofree uint32_t *bin_starts = NULL, *binned = NULL;
    g_autoptr(GHashTable) parities = g_hash_table_new(NULL, NULL);
    TG_ALLOCATE(probes, probe_count);
    TG_ALLOCATE(binned, probe_count);
    TG_ALLOCATE_ZEROS(bin_starts, (size_t)across * across + 1);
    nesting nest = {mesh, probes, bin_starts, binned, across, .parities = parities};
    tg__points_bounds(&nest.low, &nest.high, mesh->vertices, mesh->vertex_count);
    place_probes(&nest, shell_of_triangle, shell_count);
    bin_probes(&nest, probe_count);
    for (size_t t = 0; t < mesh->triangle_count; t++)
        meet_triangle(&nest, t, shell_of_triangle[t]);

    GHashTableIter pairs;
    g_hash_table_iter_init(&pairs, parities);
    for (void *pair, *odd; g_hash_table_iter_next(&pairs, &pair, &odd);) {
        size_t key = GPOINTER_TO_SIZE(pair);
        depths[(uint32_t)(key ^ key >> 32)] += GPOINTER_TO_SIZE(odd) == ALL_ODD;
    }
    return TG_OK;
}
