/* The boundary of several solids together, or of some less others.
 *
 * Triangles are cut where solids cross or touch (contacts.h). A piece is kept if it has material on
 * just one side, which the winding number along a ray tells; the rest of each solid follows by
 * regions. What is kept is stitched together again. This is the mesh arrangement of Zhou, Grinspun,
 * Zorin and Jacobson (2016), with a tolerance in place of exact arithmetic: faces that a CAD
 * program drew in one plane are no longer quite in it once their corners are floats.
 *
 * A patch is a set of triangles joined by edges that have two. It is assumed not to cross itself,
 * so a mesh of one patch is never searched. */
#include "Core/sets.h"
#include "Geometry/contacts.h"
#include "Geometry/repair.h"

#include <float.h>

enum {
    VOTES = 5 /* triangles that decide a region's fate, as one may lie in a fold of its own solid */
};

/* In a float's last place: how far rounding may move a corner, and a corner and its plane. */
static const double ROUNDING_PLACES = 1, LEAST_TOLERANCE_PLACES = 8;
/* If stitching has to add more of the area than this, the solids were not sound. */
static const double MOST_SHARE_FILLED = 1e-3;
/* Rays start a little off the middle and lean a little, so that they miss a symmetric part's edges.
 * Any small numbers with no simple ratios would do. */
static const double OFF_CENTRE = 0.0137035999;
static const tg__vec LEAN = {{0.00271828183, -0.00314159265, 0.00161803399}};

typedef enum fate {
    KEEP,
    DROP,
    TURN,
    CUT
} fate;

typedef struct uniting {
    const tg_mesh *mesh;
    const tg__search *search;
    const uint32_t *patch_of;
    tg__fill_rule rule;
    size_t first_negative;
    bool may_be_buried; /* a patch that nothing touches */
    double rounding_mm, tolerance_mm;
    const tg__triangle_contact *contacts;
    const uint32_t *starts; /* of each touched triangle's contacts, and the end of the last one's */
    uint8_t *fates;
    GArray **pieces; /* for each touched triangle that is cut: corners, three to a triangle */
} uniting;

/* How far along the ray its line meets the triangle, by Möller and Trumbore's test; NaN if not. */
static double meeting(bool *leaves, const tg_mesh *mesh, size_t t, tg__vec start, tg__vec direction)
{
    tg__vec corner = tg__corner(mesh, t, 0), from_corner = tg__sub(start, corner);
    tg__vec first = tg__sub(tg__corner(mesh, t, 1), corner);
    tg__vec second = tg__sub(tg__corner(mesh, t, 2), corner);
    tg__vec p = tg__cross(direction, second), q = tg__cross(from_corner, first);
    double determinant = tg__dot(first, p);
    double u = tg__dot(from_corner, p) / determinant, v = tg__dot(direction, q) / determinant;
    *leaves = determinant < 0;
    return u >= 0 && v >= 0 && u + v <= 1 ? tg__dot(second, q) / determinant : NAN;
}

static bool is_material(const uniting *job, const int windings[2])
{
    return (job->rule == TG__FILL_POSITIVE ? windings[0] > 0 : windings[0] != 0) &&
           windings[1] <= 0;
}

static int compare_with_contact(const void *other, const void *contact)
{
    uint32_t a = *(const uint32_t *)other, b = ((const tg__triangle_contact *)contact)->other;
    return (a > b) - (a < b);
}

/* Of the point on triangle `t`. Among faces in one place, the first patch's stands for all. */
static fate fate_at(const uniting *job, uint32_t t, tg__vec point,
                    const tg__triangle_contact *contacts, size_t contact_count)
{
    tg__vec direction = tg__add(tg__unit(tg__area_normal(job->mesh, t)), LEAN);
    g_autoptr(GArray) near = g_array_new(false, false, sizeof(uint32_t));
    tg__triangles_along(near, job->search, point, direction, INFINITY, 2 * job->tolerance_mm);
    int in_front[2] = {0}, behind[2] = {0}; /* of the solids, and of the negative volumes */
    behind[t >= job->first_negative]++;
    for (guint i = 0; i < near->len; i++) {
        uint32_t other = g_array_index(near, uint32_t, i);
        bool leaves;
        double distance = meeting(&leaves, job->mesh, other, point, direction);
        if (isnan(distance) || other == t || job->patch_of[other] == TG__NO_PATCH)
            continue;
        const tg__triangle_contact *contact =
            contacts
                ? bsearch(&other, contacts, contact_count, sizeof *contacts, compare_with_contact)
                : NULL;
        bool coincides = contact && contact->is_coplanar;
        if (coincides && job->patch_of[other] < job->patch_of[t])
            return DROP;
        int step = leaves ? 1 : -1, kind = other >= job->first_negative;
        behind[kind] += coincides || distance > 0 ? step : 0;
        in_front[kind] += !coincides && distance > 0 ? step : 0;
    }
    if (is_material(job, behind) == is_material(job, in_front))
        return DROP;
    return is_material(job, behind) ? KEEP : TURN;
}

static tg__vec inner_point(const tg__polygon_corner *corners, size_t count)
{
    tg__vec sum = {0};
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = 1 + OFF_CENTRE * sqrt((double)i);
        sum = tg__step(sum, corners[i].at, weight);
        total += weight;
    }
    return tg__scale(sum, 1 / total);
}

static fate fate_of_whole(const uniting *job, uint32_t t, const tg__triangle_contact *contacts,
                          size_t count)
{
    tg__polygon_corner corners[3];
    for (int i = 0; i < 3; i++)
        corners[i].at = tg__corner(job->mesh, t, i);
    return fate_at(job, t, inner_point(corners, 3), contacts, count);
}

typedef struct sorting {
    const uniting *job;
    const tg__triangle_contact *contacts;
    size_t count;
    GArray *kept;
    unsigned fates; /* a bit for each that a piece had */
} sorting;

static void sort_piece(const tg__polygon_corner *corners, size_t count, void *payload)
{
    sorting *own = payload;
    fate found = fate_at(own->job, own->contacts->triangle, inner_point(corners, count),
                         own->contacts, own->count);
    own->fates |= 1U << found;
    for (size_t i = 2; found != DROP && i < count; i++)
        g_array_append_vals(own->kept,
                            (tg__polygon_corner[]){corners[0], corners[i - (found == KEEP)],
                                                   corners[i - (found == TURN)]},
                            3);
}

static tg_status settle_touched(size_t index, void *payload)
{
    const uniting *job = payload;
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(tg__polygon_corner));
    sorting own = {job, job->contacts + job->starts[index],
                   job->starts[index + 1] - job->starts[index], kept, 0};
    uint32_t t = own.contacts->triangle;
    tg__cut_at_contacts(job->mesh, own.contacts, own.count, job->rounding_mm, job->tolerance_mm,
                        sort_piece, &own);
    job->fates[t] = own.fates == 0                ? fate_of_whole(job, t, own.contacts, own.count)
                    : own.fates & (own.fates - 1) ? CUT
                                                  : (fate)g_bit_nth_lsf(own.fates, -1);
    if (job->fates[t] == CUT)
        job->pieces[index] = g_steal_pointer(&kept);
    return TG_OK;
}

/* Numbers the sets of triangles that edges with two sides join. Those with `left_out` set stay
 * alone. */
static size_t number_patches(uint32_t *patch_of, const tg_mesh *mesh, const tg__edges *edges,
                             const uint8_t *left_out)
{
    tg__sets_reset(patch_of, mesh->triangle_count);
#pragma omp parallel for if (mesh->triangle_count > TG__THREADED)
    for (size_t side = 0; side < 3 * mesh->triangle_count; side++) {
        uint32_t edge = edges->of_side[side], first = edges->first_side[edge];
        if (first != side && edges->uses[edge] == 2 &&
            !(left_out && (left_out[first / 3] || left_out[side / 3])))
            tg__sets_join(patch_of, first / 3, side / 3);
    }
    return tg__sets_number(patch_of, mesh->triangle_count);
}

typedef struct region {
    double area, passed;
    uint8_t votes[CUT], voted;
} region;

/* The triangles that vote are spread evenly over a region's area. */
static tg_status settle_untouched(const uniting *job, const tg__edges *edges,
                                  const uint8_t *touched)
{
    const tg_mesh *mesh = job->mesh;
    g_autofree uint32_t *region_of = NULL;
    g_autofree region *regions = NULL;
    g_autofree bool *patch_is_touched = NULL;
    TG_ALLOCATE(region_of, mesh->triangle_count);
    size_t count = number_patches(region_of, mesh, edges, touched);
    TG_ALLOCATE_ZEROS(regions, count);
    TG_ALLOCATE_ZEROS(patch_is_touched, mesh->triangle_count);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        regions[region_of[t]].area += tg__length(tg__area_normal(mesh, t));
        if (touched[t])
            patch_is_touched[job->patch_of[t]] = true;
    }
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        region *own = &regions[region_of[t]];
        if (touched[t] || job->patch_of[t] == TG__NO_PATCH ||
            !(job->may_be_buried || patch_is_touched[job->patch_of[t]]))
            continue;
        own->passed += tg__length(tg__area_normal(mesh, t));
        int due = own->area > 0 ? (int)rint(VOTES * own->passed / own->area) : 0;
        if (due > own->voted)
            own->votes[fate_of_whole(job, t, NULL, 0)] += due - own->voted;
        own->voted = due;
    }
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint8_t *votes = regions[region_of[t]].votes;
        if (!touched[t])
            job->fates[t] = 2 * votes[DROP] > VOTES     ? DROP
                            : votes[TURN] > votes[KEEP] ? TURN
                                                        : KEEP;
    }
    return TG_OK;
}

static tg_status gather_solid(tg_mesh **out, const uniting *job, size_t touched_count)
{
    const tg_mesh *mesh = job->mesh;
    size_t corner_count = 0;
    for (size_t i = 0; i < touched_count; i++)
        corner_count += job->pieces[i] ? job->pieces[i]->len : 0;
    TG_TRY(tg_mesh_new(out, mesh->vertex_count + corner_count,
                       mesh->triangle_count + corner_count / 3));
    tg_mesh *solid = *out;
    memcpy(solid->vertices, mesh->vertices, mesh->vertex_count * sizeof *mesh->vertices);
    solid->vertex_count = mesh->vertex_count;
    uint32_t *next = solid->triangles[0];
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        if (job->fates[t] == DROP || job->fates[t] == CUT || job->patch_of[t] == TG__NO_PATCH)
            continue;
        next = mempcpy(next, mesh->triangles[t], sizeof *mesh->triangles);
        if (job->fates[t] == TURN)
            tg__flip_triangle(next - 3);
    }
    for (size_t i = 0; i < touched_count; i++)
        for (guint k = 0; job->pieces[i] && k < job->pieces[i]->len; k++) {
            tg__polygon_corner corner = g_array_index(job->pieces[i], tg__polygon_corner, k);
            if (corner.vertex == TG__NO_VERTEX)
                tg__store(solid->vertices[corner.vertex = solid->vertex_count++], corner.at);
            *next++ = corner.vertex;
        }
    solid->triangle_count = (next - solid->triangles[0]) / 3;
    return TG_OK;
}

static tg_status with_open_shells(tg_mesh **out, const tg_mesh *solid, const uniting *job)
{
    const tg_mesh *mesh = job->mesh;
    TG_TRY(tg_mesh_new(out, solid->vertex_count + mesh->vertex_count,
                       solid->triangle_count + mesh->triangle_count));
    tg_mesh *all = *out;
    memcpy(mempcpy(all->vertices, solid->vertices, solid->vertex_count * sizeof *all->vertices),
           mesh->vertices, mesh->vertex_count * sizeof *all->vertices);
    uint32_t *next =
        mempcpy(all->triangles, solid->triangles, solid->triangle_count * sizeof *all->triangles);
    for (size_t side = 0; side < 3 * mesh->triangle_count; side++)
        if (job->patch_of[side / 3] == TG__NO_PATCH)
            *next++ = mesh->triangles[side / 3][side % 3] + solid->vertex_count;
    all->triangle_count = (next - all->triangles[0]) / 3;
    g_autoptr(tg__edges) edges = NULL;
    return tg__mesh_tidy(out, &edges);
}

static void pieces_free(void *pieces)
{
    if (pieces)
        g_array_unref(pieces);
}

/* `out` stays NULL if nothing is buried. */
static tg_status rebuild(tg_mesh **out, uniting *job, const tg__edges *edges,
                         const GArray *contacts)
{
    size_t count = job->mesh->triangle_count, touched_count = 0;
    g_autofree uint8_t *fates = NULL, *touched = NULL;
    g_autofree uint32_t *starts = NULL;
    TG_ALLOCATE(fates, count);
    TG_ALLOCATE_ZEROS(touched, count);
    TG_ALLOCATE(starts, contacts->len + 1);
    job->contacts = (const tg__triangle_contact *)contacts->data;
    for (guint i = 0; i < contacts->len; i++)
        if (!touched[job->contacts[i].triangle]) {
            touched[job->contacts[i].triangle] = true;
            starts[touched_count++] = i;
        }
    starts[touched_count] = contacts->len;
    g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func(pieces_free);
    g_ptr_array_set_size(pieces, (gint)touched_count);
    job->starts = starts;
    job->fates = fates;
    job->pieces = (GArray **)pieces->pdata;
    TG_TRY(tg__parallel("uniting solids", touched_count, settle_touched, job));
    TG_TRY(settle_untouched(job, edges, touched));
    if (tg__all_zero(fates, count))
        return TG_OK;
    g_autoptr(tg_mesh) solid = NULL;
    double filled_mm2;
    TG_TRY(gather_solid(&solid, job, touched_count));
    TG_TRY(tg__mesh_stitch(&filled_mm2, &solid, job->rounding_mm, job->tolerance_mm));
    if (filled_mm2 > MOST_SHARE_FILLED * tg__mesh_area(job->mesh))
        return tg__fail(
            TG_ERROR_INPUT,
            "its solids overlap and cannot be united, as one crosses itself; unite them "
            "in the program that made them");
    return with_open_shells(out, solid, job);
}

/* Triangles of open shells, which enclose nothing, get no patch. */
static tg_status find_patches(uint32_t *patch_of, bool *are_several, const tg_mesh *mesh,
                              const tg__edges *edges)
{
    *are_several = number_patches(patch_of, mesh, edges, NULL) > 1;
    if (edges->is_closed || !*are_several)
        return TG_OK;
    g_autofree uint32_t *shell_of = NULL;
    g_autofree bool *is_open = NULL;
    TG_ALLOCATE(shell_of, mesh->triangle_count);
    TG_TRY(
        tg__open_shells(&is_open, mesh, edges, shell_of, tg__mesh_shells(shell_of, mesh, edges)));
    uint32_t seen = TG__NO_PATCH;
    *are_several = false;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        if (is_open[shell_of[t]]) {
            patch_of[t] = TG__NO_PATCH;
            continue;
        }
        *are_several |= seen != TG__NO_PATCH && seen != patch_of[t];
        seen = patch_of[t];
    }
    return TG_OK;
}

tg_status tg__mesh_unite(tg_mesh **mesh, const tg__edges *edges, tg__fill_rule rule,
                         size_t first_negative, bool may_be_buried)
{
    g_autofree uint32_t *patch_of = NULL;
    bool are_several;
    TG_ALLOCATE(patch_of, (*mesh)->triangle_count);
    TG_TRY(find_patches(patch_of, &are_several, *mesh, edges));
    if (!are_several)
        return TG_OK;
    tg__vec low, high;
    tg__points_bounds(&low, &high, (*mesh)->vertices, (*mesh)->vertex_count);
    double last_place_mm = FLT_MIN;
    for (int axis = 0; axis < 3; axis++)
        last_place_mm = fmax(last_place_mm, FLT_EPSILON * fmax(-low.at[axis], high.at[axis]));
    g_autoptr(tg__search) search = NULL;
    TG_TRY(tg__search_new(&search, *mesh));
    uniting job = {*mesh,
                   search,
                   patch_of,
                   rule,
                   first_negative,
                   may_be_buried,
                   ROUNDING_PLACES * last_place_mm,
                   .tolerance_mm = fmax(TG__SAME_PLACE_SHARE * tg__distance(low, high),
                                        LEAST_TOLERANCE_PLACES * last_place_mm)};
    g_autoptr(GArray) contacts = NULL;
    g_autoptr(tg_mesh) united = NULL;
    TG_TRY(tg__patch_contacts(&contacts, search, patch_of, job.tolerance_mm));
    if (contacts->len || may_be_buried)
        TG_TRY(rebuild(&united, &job, edges, contacts));
    if (united) {
        tg_mesh_free(*mesh);
        *mesh = g_steal_pointer(&united);
    }
    return TG_OK;
}
