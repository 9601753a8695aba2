#include "Shape/repair.h"

#include "Core/sets.h"

/* Of the main piece's area, and in square roots of it. */
static const double LARGEST_STRAY_PIECE = 0.2, LONGEST_HOLE = 1.5;
enum {
    MOST_HANDLES = 200
};

/* For each edge, one more than the number of its first side and of a side that runs the other way;
 * both are 0 unless those two are its only sides. */
static tg_status pair_sides(uint32_t (**out)[2], const tg_mesh *mesh, const tg__edges *edges)
{
    const uint32_t *corners = (const uint32_t *)mesh->triangles;
    TG_ALLOCATE_ZEROS(*out, edges->count);
    for (size_t side = 0; side < 3 * mesh->triangle_count; side++) {
        uint32_t edge = edges->of_side[side];
        (*out)[edge][corners[side] != edges->ends[edge][0]] = side + 1;
    }
    for (size_t edge = 0; edge < edges->count; edge++)
        if (edges->uses[edge] != 2 || !(*out)[edge][0] || !(*out)[edge][1])
            (*out)[edge][0] = (*out)[edge][1] = 0;
    return TG_OK;
}

tg_status tg__split_fans(tg_mesh **mesh, const tg__edges *edges, const bool *cut)
{
    const tg_mesh *old = *mesh;
    const uint32_t *corners = (const uint32_t *)old->triangles;
    size_t sides = 3 * old->triangle_count, vertices = old->vertex_count;
    g_autofree uint32_t(*pairs)[2] = NULL;
    g_autofree uint32_t *fans = NULL, *numbers = NULL;
    g_autofree bool *taken = NULL;
    TG_TRY(pair_sides(&pairs, old, edges));
    TG_ALLOCATE(fans, sides);
    TG_ALLOCATE(numbers, sides);
    TG_ALLOCATE_ZEROS(taken, vertices);
    tg__sets_reset(fans, sides);
    for (size_t edge = 0; edge < edges->count; edge++)
        for (int end = 0; end < 2 && pairs[edge][0] && !(cut && cut[edge]); end++)
            tg__sets_join(fans, pairs[edge][end] - 1, tg__next_side(pairs[edge][!end] - 1));
    for (size_t side = 0; side < sides; side++) {
        uint32_t root = tg__sets_root(fans, side);
        if (root == side)
            numbers[side] = taken[corners[side]] ? vertices++ : corners[side];
        numbers[side] = numbers[root];
        taken[corners[side]] = true;
    }
    tg_mesh *split;
    TG_TRY(tg_mesh_new(&split, vertices, old->triangle_count));
    memcpy(split->vertices, old->vertices, old->vertex_count * sizeof *old->vertices);
    memcpy(split->triangles, numbers, sides * sizeof *numbers);
    for (size_t side = 0; side < sides; side++)
        memcpy(split->vertices[numbers[side]], old->vertices[corners[side]], sizeof *old->vertices);
    tg_mesh_free(*mesh);
    *mesh = split;
    return TG_OK;
}

/* Adds the cap of the border through `start`, and clears that border in `next`. Returns its length,
 * or 0 if it stays open. */
static double add_cap(tg_mesh *mesh, uint32_t *next, uint32_t start,
                      const tg__repair_policy *policy)
{
    tg__vec sum = {0};
    double length = 0;
    size_t count = 0;
    for (uint32_t from = start, to; (to = next[from]) != TG__NO_VERTEX; from = to, count++) {
        memcpy(mesh->triangles[mesh->triangle_count + count],
               (uint32_t[]){to, from, mesh->vertex_count}, sizeof *mesh->triangles);
        sum = tg__add(sum, tg__load(mesh->vertices[from]));
        length += tg__distance(tg__load(mesh->vertices[from]), tg__load(mesh->vertices[to]));
        next[from] = TG__NO_VERTEX;
    }
    tg__trait hole = {TG__HOLE, tg__scale(sum, 1 / (double)count), length / (2 * G_PI)};
    if (policy && policy->keeps(&hole, policy->payload))
        return 0;
    mesh->triangle_count += count;
    tg__store(mesh->vertices[mesh->vertex_count++], hole.centre);
    return length;
}

tg_status tg__cap_holes(tg_mesh **mesh, size_t *holes, double *longest_mm,
                        const tg__repair_policy *policy)
{
    const tg_mesh *old = *mesh;
    const uint32_t *corners = (const uint32_t *)old->triangles;
    g_autoptr(tg__edges) edges = NULL;
    g_autofree uint32_t *next = NULL;
    TG_TRY(tg__edges_find(&edges, old));
    TG_ALLOCATE(next, old->vertex_count);
    memset(next, 0xff, old->vertex_count * sizeof *next);
    size_t border = 0;
    for (size_t side = 0; side < 3 * old->triangle_count; side++)
        if (edges->uses[edges->of_side[side]] == 1) {
            next[corners[side]] = corners[tg__next_side(side)];
            border++;
        }
    tg_mesh *capped;
    TG_TRY(tg_mesh_new(&capped, old->vertex_count + border, old->triangle_count + border));
    capped->vertex_count = old->vertex_count;
    capped->triangle_count = old->triangle_count;
    memcpy(capped->vertices, old->vertices, old->vertex_count * sizeof *old->vertices);
    memcpy(capped->triangles, old->triangles, old->triangle_count * sizeof *old->triangles);
    *longest_mm = 0;
    for (uint32_t v = 0; v < old->vertex_count; v++)
        if (next[v] != TG__NO_VERTEX)
            *longest_mm = fmax(*longest_mm, add_cap(capped, next, v, policy));
    *holes = capped->vertex_count - old->vertex_count;
    tg_mesh_free(*mesh);
    *mesh = capped;
    return TG_OK;
}

static tg_status keep_triangles(tg_mesh **mesh, const bool *keep)
{
    tg_mesh *kept;
    TG_TRY(tg__mesh_subset(&kept, NULL, *mesh, keep));
    tg_mesh_free(*mesh);
    *mesh = kept;
    return TG_OK;
}

static tg_status part_fans(tg_mesh **mesh)
{
    g_autoptr(tg__edges) edges = NULL;
    TG_TRY(tg__edges_find(&edges, *mesh));
    return tg__split_fans(mesh, edges, NULL);
}

/* Parts sheets that only touch, and drops the triangles of edges that are still not manifold. */
static tg_status make_manifold(tg_mesh **mesh)
{
    g_autoptr(tg__edges) edges = NULL;
    g_autofree uint32_t(*pairs)[2] = NULL;
    g_autofree bool *keep = NULL;
    TG_TRY(part_fans(mesh));
    TG_TRY(tg__edges_find(&edges, *mesh));
    TG_TRY(pair_sides(&pairs, *mesh, edges));
    TG_ALLOCATE(keep, (*mesh)->triangle_count);
    memset(keep, true, (*mesh)->triangle_count);
    for (size_t side = 0; side < 3 * (*mesh)->triangle_count; side++) {
        uint32_t edge = edges->of_side[side];
        if ((edges->uses[edge] > 1 && !pairs[edge][0]) ||
            edges->ends[edge][0] == edges->ends[edge][1])
            keep[side / 3] = false;
    }
    TG_TRY(keep_triangles(mesh, keep));
    return part_fans(mesh);
}

typedef struct piece {
    double area, volume;
    tg__vec anchor, moment;
    bool stays;
} piece;

/* The main piece is that of the largest volume; where open pieces may stay, of the largest area. */
static tg_status choose_pieces(tg_mesh **mesh, tg__repairs *repairs,
                               const tg__repair_policy *policy)
{
    const tg_mesh *all = *mesh;
    g_autofree uint32_t *piece_of = NULL;
    g_autofree piece *pieces = NULL;
    g_autofree bool *keep = NULL;
    TG_ALLOCATE(piece_of, all->vertex_count);
    size_t count = tg__mesh_pieces(piece_of, all), largest = 0;
    TG_ALLOCATE_ZEROS(pieces, count);
    TG_ALLOCATE(keep, all->triangle_count);
    for (size_t t = 0; t < all->triangle_count; t++) {
        piece *p = &pieces[piece_of[all->triangles[t][0]]];
        tg__vec normal = tg__area_normal(all, t);
        if (p->area == 0)
            p->anchor = tg__corner(all, t, 0);
        p->area += tg__length(normal);
        p->moment = tg__step(p->moment, tg__triangle_centre(all, t), tg__length(normal));
        p->volume += tg__dot(normal, tg__sub(tg__corner(all, t, 0), p->anchor));
    }
    for (size_t i = 0; i < count; i++)
        if (policy ? pieces[i].area > pieces[largest].area
                   : fabs(pieces[i].volume) > fabs(pieces[largest].volume))
            largest = i;
    if (count == 0 || (policy ? pieces[largest].area : pieces[largest].volume) == 0)
        return tg__fail(TG_ERROR_INPUT, "it encloses no volume; a shape needs a closed surface");
    for (size_t i = 0; i < count; i++) {
        piece *p = &pieces[i];
        bool is_cavity = p->volume * pieces[largest].volume < 0;
        if (!policy && i != largest && !is_cavity &&
            p->area > LARGEST_STRAY_PIECE * pieces[largest].area)
            return tg__fail(TG_ERROR_INPUT,
                            "it is in several large pieces (one has %.0f%% of the main one's "
                            "area); give one object, or choose it with --label",
                            100 * p->area / pieces[largest].area);
        tg__trait trait = {is_cavity ? TG__CAVITY : TG__PIECE, tg__scale(p->moment, 1 / p->area),
                           sqrt(p->area / (4 * G_PI))};
        p->stays =
            i == largest || (policy && p->area > 0 && policy->keeps(&trait, policy->payload));
        *(is_cavity ? &repairs->cavities : &repairs->pieces) += !p->stays;
    }
    for (size_t t = 0; t < all->triangle_count; t++)
        keep[t] = pieces[piece_of[all->triangles[t][0]]].stays;
    return keep_triangles(mesh, keep);
}

static tg_status close_holes(tg_mesh **mesh, tg__repairs *repairs, const tg__repair_policy *policy)
{
    double size_mm = sqrt(tg__mesh_area(*mesh)), longest_mm;
    TG_TRY(tg__cap_holes(mesh, &repairs->holes, &longest_mm, policy));
    if (!policy && longest_mm > LONGEST_HOLE * size_mm)
        return tg__fail(TG_ERROR_INPUT,
                        "it is open along a border of %.3g mm, too long to cap; close the surface",
                        longest_mm);
    return TG_OK;
}

static tg_status remove_handles(tg_mesh **mesh, tg__repairs *repairs)
{
    size_t genus = ((*mesh)->triangle_count / 2 + 2 - (*mesh)->vertex_count) / 2;
    if (genus > MOST_HANDLES)
        return tg__fail(TG_ERROR_INPUT,
                        "it has genus %zu, and at most %d handles are repaired; fill its pores",
                        genus, MOST_HANDLES);
    for (; repairs->handles < genus; repairs->handles++) {
        bool was_cut;
        TG_TRY(tg__cut_handle(mesh, &(tg__trait){0}, &was_cut, true));
        if (!was_cut)
            return tg__fail(TG_ERROR_INPUT,
                            "it has genus %zu, and a handle is too large to be a slip; a sphere "
                            "has genus 0, so fill the opening or cut the ring",
                            genus);
    }
    return TG_OK;
}

static tg_status choose_handles(tg_mesh **mesh, tg__repairs *repairs,
                                const tg__repair_policy *policy)
{
    tg_mesh_facts facts;
    TG_TRY(tg_mesh_describe(&facts, *mesh));
    if (policy->keeps_all_handles || facts.pieces > 1 || facts.genus > MOST_HANDLES)
        return TG_OK;
    for (; (int64_t)repairs->handles < facts.genus; repairs->handles++) {
        g_autoptr(tg_mesh) cut = NULL;
        tg__trait handle;
        bool was_cut;
        TG_TRY(tg_mesh_copy(&cut, *mesh));
        TG_TRY(tg__cut_handle(&cut, &handle, &was_cut, false));
        if (!was_cut || policy->keeps(&handle, policy->payload))
            break;
        tg_mesh_free(*mesh);
        *mesh = g_steal_pointer(&cut);
    }
    return TG_OK;
}

static tg_status measure_move(tg__repairs *repairs, const tg_mesh *from, const tg_mesh *to)
{
    g_autoptr(tg__search) search = NULL;
    double mean_mm, largest_mm;
    TG_TRY(tg__search_new(&search, to));
    TG_TRY(tg__vertex_distances(&mean_mm, &largest_mm, from, search));
    repairs->mean_move_mm += mean_mm / 2;
    repairs->largest_move_mm = fmax(repairs->largest_move_mm, largest_mm);
    return TG_OK;
}

tg_status tg__vertex_distances(double *mean_mm, double *largest_mm, const tg_mesh *from,
                               const tg__search *to)
{
    g_autofree tg__hit *hits = NULL;
    g_autofree float *areas = NULL;
    TG_ALLOCATE(hits, from->vertex_count);
    TG_ALLOCATE(areas, from->vertex_count);
    TG_TRY(tg__search_closest(hits, to, from->vertices, NULL, from->vertex_count, INFINITY));
    tg__vertex_measures(areas, NULL, from);
    double sum = 0, area = 0;
    *largest_mm = 0;
    for (size_t v = 0; v < from->vertex_count; v++) {
        sum += areas[v] * fabsf(hits[v].distance);
        area += areas[v];
        *largest_mm = fmax(*largest_mm, areas[v] > 0 ? fabsf(hits[v].distance) : 0);
    }
    *mean_mm = sum / area;
    return TG_OK;
}

tg_status tg__repair(tg_mesh **out, tg__repairs *repairs, const tg_mesh *mesh,
                     const tg__repair_policy *policy)
{
    *out = NULL;
    *repairs = (tg__repairs){0};
    g_autoptr(tg_mesh) repaired = NULL;
    TG_TRY(tg_mesh_copy(&repaired, mesh));
    TG_TRY(make_manifold(&repaired));
    TG_TRY(choose_pieces(&repaired, repairs, policy));
    TG_TRY(close_holes(&repaired, repairs, policy));
    TG_TRY(policy ? choose_handles(&repaired, repairs, policy)
                  : remove_handles(&repaired, repairs));
    repairs->changed = repaired->vertex_count != mesh->vertex_count ||
                       repaired->triangle_count != mesh->triangle_count ||
                       memcmp(repaired->triangles, mesh->triangles,
                              mesh->triangle_count * sizeof *mesh->triangles) != 0;
    if (!policy && tg__mesh_volume(repaired) < 0)
        tg__mesh_flip(repaired);
    if (repairs->changed) {
        TG_TRY(measure_move(repairs, mesh, repaired));
        TG_TRY(measure_move(repairs, repaired, mesh));
    }
    *out = g_steal_pointer(&repaired);
    return TG_OK;
}
