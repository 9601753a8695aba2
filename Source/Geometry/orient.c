/* Chooses the side that each triangle faces. A winding spreads over shared edges; the sign of a
 * shell's volume, and the winding number of the shells around it, then say which way is out. */
#include "Geometry/repair.h"

/* A shell whose holes span less of its area than this still has an inside; a hemisphere has 0.5. */
static const double MOST_OPENNESS = 0.15;
/* Holes that span less of the area are the rounding of floats. */
static const double MOST_OPENNESS_IF_SEALED = 1e-6;
/* If more of the triangles than this had to be turned, the file's winding says nothing. A few
 * flipped facets are a common fault of files that are otherwise right. */
static const double MOST_SHARE_TURNED = 0.05;

enum {
    CHUNKS = 64 /* fixed, so that sums do not depend on the number of threads */
};

typedef struct shell {
    tg__vec centre, normal; /* sums, weighted by area */
    double area, volume;
    bool turn, was_two_sided;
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

static tg_status wind_alike(size_t *turned, tg_mesh *mesh, const tg__edges *edges)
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
        if (state[t] == 2) {
            tg__flip_triangle(mesh->triangles[t]);
            ++*turned;
        }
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
    return tg__length(own->normal) < MOST_OPENNESS_IF_SEALED * own->area;
}

/* Whether a sealed shell is to face inwards. Within another shell, one that is wound against it is
 * a cavity, and one that is wound with it is a solid. Without a winding to go by, they alternate.
 */
static bool is_cavity(const shell *own, int32_t around, bool winding_is_known)
{
    if (!winding_is_known)
        return around % 2;
    return !own->was_two_sided && around * own->volume < 0;
}

/* An open sheet has no outside of its own. It keeps the file's winding, unless the largest shell
 * shows that the whole file is inside out. */
static void choose_turns(tg__shell_facts *facts, shell *shells, const int32_t *around,
                         bool winding_is_known)
{
    size_t largest = 0;
    for (size_t s = 0; s < facts->count; s++) {
        bool inwards = is_cavity(&shells[s], around[s], winding_is_known);
        shells[s].turn = inwards ? shells[s].volume > 0 : shells[s].volume < 0;
        largest = shells[s].area > shells[largest].area ? s : largest;
        facts->may_be_buried |= winding_is_known && abs(around[s]) > inwards;
    }
    bool inside_out = shells[largest].turn &&
                      tg__length(shells[largest].normal) < MOST_OPENNESS * shells[largest].area;
    for (size_t s = 0; s < facts->count; s++)
        if (!is_sealed(&shells[s]))
            shells[s].turn = inside_out;
}

/* The winding holds as it is, unless it would leave less than nothing. */
static void turn_all_or_none(tg__shell_facts *facts, shell *shells)
{
    double volume = 0;
    for (size_t s = 0; s < facts->count; s++)
        volume += shells[s].volume;
    for (size_t s = 0; s < facts->count; s++)
        shells[s].turn = volume < 0;
    facts->may_be_buried = true;
}

tg_status tg__mesh_orient(tg__shell_facts *out, tg_mesh *mesh, const tg__edges *edges,
                          const bool *was_two_sided, tg__fill_rule rule)
{
    g_autofree uint32_t *shell_of = NULL;
    g_autofree int32_t *around = NULL;
    g_autofree shell *shells = NULL;
    TG_ALLOCATE(shell_of, mesh->triangle_count);
    size_t rewound = 0, sealed = 0, turned = 0;
    if (!edges->is_closed && neighbours_disagree(mesh, edges))
        TG_TRY(wind_alike(&rewound, mesh, edges));
    size_t count = tg__mesh_shells(shell_of, mesh, edges);
    *out = (tg__shell_facts){.count = count};
    TG_ALLOCATE_ZEROS(shells, count);
    TG_ALLOCATE_ZEROS(around, count);
    measure_shells(shells, count, mesh, shell_of);
    for (size_t t = 0; was_two_sided && t < mesh->triangle_count; t++)
        shells[shell_of[t]].was_two_sided = was_two_sided[t];
    for (size_t s = 0; s < count; s++)
        sealed += is_sealed(&shells[s]);
    bool winding_is_known =
        was_two_sided ? memchr(was_two_sided, false, mesh->triangle_count) != NULL
                      : (double)rewound <= MOST_SHARE_TURNED * (double)mesh->triangle_count;
    if (rule == TG__FILL_POSITIVE && winding_is_known && sealed == count) {
        turn_all_or_none(out, shells);
    } else {
        if (count > 1 && sealed > 0)
            TG_TRY(tg__shell_surroundings(around, mesh, shell_of, count));
        choose_turns(out, shells, around, winding_is_known);
    }
    for (size_t s = 0; s < count; s++)
        turned += shells[s].turn;
    for (size_t t = 0; turned && t < mesh->triangle_count; t++)
        if (shells[shell_of[t]].turn)
            tg__flip_triangle(mesh->triangles[t]);
    out->were_turned = rewound || turned;
    return TG_OK;
}
