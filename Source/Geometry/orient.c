#include "Geometry/repair.h"

/* A shell whose holes span less of its area than this still has an inside. */
static const double MOST_OPENNESS = 0.15;

enum {
    CHUNKS = 64
};

typedef struct shell {
    tg__vec centre, normal; /* sums, weighted by area */
    double area, volume;
    bool turn;
} shell;

static bool runs_up(const tg_mesh *mesh, uint32_t side)
{
    const uint32_t *corners = mesh->triangles[side / 3];
    return corners[side % 3] < corners[(side + 1) % 3];
}

/* Spreads a winding from `seed` over edges between two triangles, keeping the one that most of
 * the area had. `state` is 0 before a visit, then 1, or 2 for a triangle to be turned. */
static void wind_patch(uint8_t *state, uint32_t *queue, const tg_mesh *mesh, const tg__edges *edges,
                       const uint32_t *side_sums, uint32_t seed)
{
    size_t count = 1;
    double kept_less_turned = 0;
    state[queue[0] = seed] = 1;
    for (size_t next = 0; next < count; next++) {
        uint32_t t = queue[next];
        kept_less_turned += (state[t] == 1 ? 1 : -1) * tg__length(tg__area_normal(mesh, t));
        for (uint32_t side = 3 * t; side < 3 * t + 3; side++) {
            uint32_t edge = edges->of_side[side], other = side_sums[edge] - side;
            if (edges->uses[edge] != 2 || state[other / 3])
                continue;
            bool agrees = runs_up(mesh, side) != runs_up(mesh, other);
            state[queue[count++] = other / 3] = agrees ? state[t] : 3 - state[t];
        }
    }
    for (size_t i = 0; kept_less_turned < 0 && i < count; i++)
        state[queue[i]] = 3 - state[queue[i]];
}

static tg_status wind_alike(tg_mesh *mesh, const tg__edges *edges)
{
    g_autofree uint32_t *side_sums = NULL, *queue = NULL;
    g_autofree uint8_t *state = NULL;
    TG_ALLOCATE_ZEROS(side_sums, edges->count);
    TG_ALLOCATE(queue, mesh->triangle_count);
    TG_ALLOCATE_ZEROS(state, mesh->triangle_count);
    for (uint32_t side = 0; side < 3 * mesh->triangle_count; side++)
        side_sums[edges->of_side[side]] += side;
    for (size_t t = 0; t < mesh->triangle_count; t++)
        if (!state[t])
            wind_patch(state, queue, mesh, edges, side_sums, t);
    for (size_t t = 0; t < mesh->triangle_count; t++)
        if (state[t] == 2)
            tg__flip_triangle(mesh->triangles[t]);
    return TG_OK;
}

static bool neighbours_disagree(const tg_mesh *mesh, const tg__edges *edges)
{
    bool disagree = false;
#pragma omp parallel for reduction(|| : disagree) if (mesh->triangle_count > TG__THREADED)
    for (size_t side = 0; side < 3 * mesh->triangle_count; side++) {
        uint32_t edge = edges->of_side[side], first = edges->first_side[edge];
        disagree = disagree || (first != side && edges->uses[edge] == 2 &&
                                runs_up(mesh, side) == runs_up(mesh, first));
    }
    return disagree;
}

TG_INLINE void add_triangle(shell *own, const tg_mesh *mesh, size_t t)
{
    tg__vec normal = tg__area_normal(mesh, t);
    tg__vec centre = tg__sub(tg__triangle_centre(mesh, t), tg__load(mesh->vertices[0]));
    double area = tg__length(normal);
    own->area += area;
    own->centre = tg__step(own->centre, centre, area);
    own->normal = tg__add(own->normal, normal);
    own->volume += tg__dot(normal, centre) / 3;
}

/* Volumes are taken about each shell's own centre, where a hole matters least. Chunks are summed
 * side by side for the shell that they begin with, which is mostly the only one. */
static void measure_shells(shell *shells, size_t count, const tg_mesh *mesh,
                           const uint32_t *shell_of)
{
    shell sums[CHUNKS];
#pragma omp parallel for if (mesh->triangle_count > TG__THREADED)
    for (size_t chunk = 0; chunk < CHUNKS; chunk++) {
        tg__stretch part = tg__share_of(mesh->triangle_count, chunk, CHUNKS);
        shell sum = {0};
        for (size_t t = part.from; t < part.to; t++)
            if (shell_of[t] == shell_of[part.from])
                add_triangle(&sum, mesh, t);
        sums[chunk] = sum;
    }
    for (size_t chunk = 0; chunk < CHUNKS; chunk++) {
        tg__stretch part = tg__share_of(mesh->triangle_count, chunk, CHUNKS);
        shell *own = &shells[shell_of[part.from]];
        own->area += sums[chunk].area;
        own->centre = tg__add(own->centre, sums[chunk].centre);
        own->normal = tg__add(own->normal, sums[chunk].normal);
        own->volume += sums[chunk].volume;
        for (size_t t = part.from; count > 1 && t < part.to; t++)
            if (shell_of[t] != shell_of[part.from])
                add_triangle(&shells[shell_of[t]], mesh, t);
    }
    for (shell *own = shells; own < shells + count; own++)
        if (own->area > 0)
            own->volume -= tg__dot(own->normal, own->centre) / own->area / 3;
}

static bool is_sealed(const shell *own)
{
    return tg__length(own->normal) < 1e-6 * own->area;
}

/* An open sheet has no outside of its own. It keeps the file's winding, unless the largest shell
 * shows that the whole file is inside out. */
static void choose_turns(shell *shells, size_t count, const uint32_t *depths)
{
    size_t largest = 0;
    for (size_t s = 0; s < count; s++) {
        shells[s].turn = depths[s] % 2 ? shells[s].volume > 0 : shells[s].volume < 0;
        largest = shells[s].area > shells[largest].area ? s : largest;
    }
    bool inside_out = shells[largest].turn &&
                      tg__length(shells[largest].normal) < MOST_OPENNESS * shells[largest].area;
    for (size_t s = 0; s < count; s++)
        if (!is_sealed(&shells[s]))
            shells[s].turn = inside_out;
}

tg_status tg__mesh_orient(tg_mesh *mesh, const tg__edges *edges)
{
    g_autofree uint32_t *shell_of = NULL, *depths = NULL;
    g_autofree shell *shells = NULL;
    TG_ALLOCATE(shell_of, mesh->triangle_count);
    if (!edges->is_closed && neighbours_disagree(mesh, edges))
        TG_TRY(wind_alike(mesh, edges));
    size_t count = tg__mesh_shells(shell_of, mesh, edges), sealed = 0, turned = 0;
    TG_ALLOCATE_ZEROS(shells, count);
    TG_ALLOCATE_ZEROS(depths, count);
    measure_shells(shells, count, mesh, shell_of);
    for (size_t s = 0; s < count; s++)
        sealed += is_sealed(&shells[s]);
    if (count > 1 && sealed > 0)
        TG_TRY(tg__shell_depths(depths, mesh, shell_of, count));
    choose_turns(shells, count, depths);
    for (size_t s = 0; s < count; s++)
        turned += shells[s].turn;
    for (size_t t = 0; turned && t < mesh->triangle_count; t++)
        if (shells[shell_of[t]].turn)
            tg__flip_triangle(mesh->triangles[t]);
    return TG_OK;
}
