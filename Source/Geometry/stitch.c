/* Closes a surface that was put together from pieces. Along its open edges, near vertices are
 * joined and edges are split at the vertices that lie on them: first those that only rounding
 * parted, then those within the tolerance. Any slivers that remain open are filled. */
#include "Geometry/contacts.h"
#include "Geometry/repair.h"

/* Each of two vertices may be off by the rounding along three axes, and a cut may pass it by as
 * much.
 */
static const double ROUNDINGS_IN_REACH = 3;

tg_status tg__edge_excess(int32_t **out, const tg_mesh *mesh, const tg__edges *edges)
{
    TG_ALLOCATE_ZEROS(*out, edges->count);
    const uint32_t *corners = (const uint32_t *)mesh->triangles;
    for (size_t side = 0; side < 3 * mesh->triangle_count; side++)
        (*out)[edges->of_side[side]] += corners[side] < corners[tg__next_side(side)] ? 1 : -1;
    return TG_OK;
}

tg_status tg__open_shells(bool **out, const tg_mesh *mesh, const tg__edges *edges,
                          const uint32_t *shell_of_triangle, size_t shell_count)
{
    g_autofree int32_t *excess = NULL;
    TG_TRY(tg__edge_excess(&excess, mesh, edges));
    TG_ALLOCATE_ZEROS(*out, shell_count);
    for (size_t edge = 0; edge < edges->count; edge++)
        (*out)[shell_of_triangle[edges->first_side[edge] / 3]] |= excess[edge] != 0;
    return TG_OK;
}

static tg_status mark_open_ends(bool **marked, int32_t **excess, const tg_mesh *mesh,
                                const tg__edges *edges)
{
    TG_TRY(tg__edge_excess(excess, mesh, edges));
    TG_ALLOCATE_ZEROS(*marked, mesh->vertex_count);
    for (size_t edge = 0; edge < edges->count; edge++)
        if ((*excess)[edge])
            (*marked)[edges->ends[edge][0]] = (*marked)[edges->ends[edge][1]] = true;
    return TG_OK;
}

static tg_status join_open_ends(tg_mesh **mesh, tg__edges **edges, double reach_mm)
{
    g_autofree bool *marked = NULL;
    g_autofree int32_t *excess = NULL;
    bool changed;
    TG_TRY(mark_open_ends(&marked, &excess, *mesh, *edges));
    TG_TRY(tg__mesh_join_vertices(&changed, *mesh, marked, reach_mm));
    return tg__mesh_tidy(mesh, edges);
}

/* Adds triangles and vertices to a mesh, whose edges are then found anew. */
static tg_status extend(tg_mesh **mesh, tg__edges **edges, const GArray *vertices,
                        const GArray *corners)
{
    tg_mesh *old = *mesh, *larger;
    size_t added = vertices ? vertices->len : 0;
    TG_TRY(tg_mesh_new(&larger, old->vertex_count + added, old->triangle_count + corners->len / 3));
    memcpy(larger->vertices, old->vertices, old->vertex_count * sizeof *old->vertices);
    memcpy(larger->triangles, old->triangles, old->triangle_count * sizeof *old->triangles);
    if (added)
        memcpy(larger->vertices + old->vertex_count, vertices->data, added * sizeof *old->vertices);
    if (corners->len)
        memcpy(larger->triangles + old->triangle_count, corners->data,
               corners->len * sizeof(uint32_t));
    tg_mesh_free(old);
    *mesh = larger;
    g_clear_pointer(edges, tg__edges_free);
    return tg__mesh_tidy(mesh, edges);
}

typedef struct stop {
    double share; /* of the way along a side */
    uint32_t vertex;
} stop;

static int compare_stops(const void *left, const void *right)
{
    const stop *a = left, *b = right;
    return a->share != b->share ? (a->share > b->share ? 1 : -1) : (a->vertex > b->vertex ? 1 : -1);
}

/* Adds the open ends that lie between `from` and `to` to the outline. */
static void follow_side(GArray *outline, const tg__search *ends, uint32_t from, uint32_t to,
                        double reach_mm)
{
    const tg_mesh *points = tg__search_mesh(ends);
    tg__vec start = tg__load(points->vertices[from]);
    tg__vec along = tg__sub(tg__load(points->vertices[to]), start);
    g_autoptr(GArray) near = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) stops = g_array_new(false, false, sizeof(stop));
    tg__triangles_along(near, ends, start, along, 1, reach_mm);
    for (guint i = 0; i < near->len; i++) {
        uint32_t vertex = points->triangles[g_array_index(near, uint32_t, i)][0];
        tg__vec offset = tg__sub(tg__load(points->vertices[vertex]), start);
        stop found = {tg__dot(offset, along) / tg__dot(along, along), vertex};
        if (vertex != from && vertex != to && found.share > 0 && found.share < 1 &&
            tg__distance(offset, tg__scale(along, found.share)) <= reach_mm)
            g_array_append_val(stops, found);
    }
    g_array_sort(stops, compare_stops);
    for (guint i = 0; i < stops->len; i++)
        g_array_append_val(outline, g_array_index(stops, stop, i).vertex);
}

static tg_status split_open_edges(tg_mesh **mesh, tg__edges **edges, double reach_mm)
{
    tg_mesh *old = *mesh;
    g_autofree bool *marked = NULL;
    g_autofree int32_t *excess = NULL;
    g_autofree uint32_t(*dots)[3] = NULL;
    TG_TRY(mark_open_ends(&marked, &excess, old, *edges));
    TG_ALLOCATE(dots, old->vertex_count);
    tg_mesh points = {old->vertex_count, 0, old->vertices, dots};
    for (uint32_t v = 0; v < old->vertex_count; v++)
        if (marked[v])
            memcpy(dots[points.triangle_count++], (uint32_t[]){v, v, v}, sizeof *dots);
    g_autoptr(tg__search) ends = NULL;
    TG_TRY(tg__search_new(&ends, &points));
    g_autoptr(GArray) outline = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) corners = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) centres = g_array_new(false, false, sizeof(float[3]));
    for (size_t t = 0; t < old->triangle_count; t++) {
        uint32_t *own = old->triangles[t], hub = 0;
        int split_sides = 0;
        g_array_set_size(outline, 0);
        for (int side = 0; side < 3; side++) {
            guint before = g_array_append_val(outline, own[side])->len;
            if (excess[(*edges)->of_side[3 * t + side]])
                follow_side(outline, ends, own[side], own[(side + 1) % 3], reach_mm);
            split_sides += outline->len > before;
            hub = outline->len > before ? own[(side + 2) % 3] : hub;
        }
        if (split_sides == 0)
            continue;
        /* A fan from a corner would put flat triangles along a split side that meets it. */
        if (split_sides > 1) {
            float centre[3];
            tg__store(centre, tg__triangle_centre(old, t));
            hub = old->vertex_count + centres->len;
            g_array_append_vals(centres, centre, 1);
        }
        const uint32_t *round = (const uint32_t *)outline->data;
        for (guint i = 0; i < outline->len; i++)
            g_array_append_vals(corners,
                                ((uint32_t[]){hub, round[i], round[(i + 1) % outline->len]}), 3);
        own[1] = own[0];
    }
    return extend(mesh, edges, centres, corners);
}

/* Cuts off the corner whose neighbours are closest together, so as to run along a crack. */
static double fill_loop(GArray *corners, const tg_mesh *mesh, uint32_t *loop, size_t count)
{
    double area = 0;
    for (; count >= 3; count--) {
        size_t best = 0;
        double shortest = INFINITY;
        for (size_t i = 0; i < count; i++) {
            double span = tg__distance(tg__load(mesh->vertices[loop[(i + count - 1) % count]]),
                                       tg__load(mesh->vertices[loop[(i + 1) % count]]));
            best = span < shortest ? i : best;
            shortest = fmin(shortest, span);
        }
        uint32_t ear[1][3] = {
            {loop[(best + 1) % count], loop[best], loop[(best + count - 1) % count]}};
        g_array_append_vals(corners, ear, 3);
        area += tg__length(tg__area_normal(&(tg_mesh){0, 1, mesh->vertices, ear}, 0));
        memmove(loop + best, loop + best + 1, (count - best - 1) * sizeof *loop);
    }
    return area;
}

/* As many open edges leave each vertex as arrive, so a walk along them always closes a loop. */
static tg_status fill_loops(double *filled_mm2, tg_mesh **mesh, tg__edges **edges)
{
    typedef struct step {
        uint32_t to, next; /* the next step from the same vertex, counted from 1 */
    } step;
    size_t vertex_count = (*mesh)->vertex_count;
    g_autofree int32_t *excess = NULL;
    g_autofree uint32_t *first_step = NULL, *path = NULL, *place = NULL;
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(step));
    g_autoptr(GArray) corners = g_array_new(false, false, sizeof(uint32_t));
    TG_TRY(tg__edge_excess(&excess, *mesh, *edges));
    TG_ALLOCATE_ZEROS(first_step, vertex_count);
    TG_ALLOCATE_ZEROS(place, vertex_count);
    TG_ALLOCATE(path, vertex_count);
    for (size_t edge = 0; edge < (*edges)->count; edge++)
        for (int i = 0; i < abs(excess[edge]); i++) {
            uint32_t from = (*edges)->ends[edge][excess[edge] < 0];
            step own = {(*edges)->ends[edge][excess[edge] > 0], first_step[from]};
            first_step[from] = g_array_append_val(steps, own)->len;
        }
    for (uint32_t start = 0; start < vertex_count; start++)
        for (uint32_t at = start, length = 0; first_step[at];) {
            step own = g_array_index(steps, step, first_step[at] - 1);
            first_step[at] = own.next;
            path[length] = at;
            place[at] = ++length;
            at = own.to;
            if (!place[at])
                continue;
            uint32_t first = place[at] - 1;
            for (uint32_t i = first; i < length; i++)
                place[path[i]] = 0;
            *filled_mm2 += fill_loop(corners, *mesh, path + first, length - first);
            length = first;
        }
    return extend(mesh, edges, NULL, corners);
}

tg_status tg__mesh_stitch(double *filled_mm2, tg_mesh **mesh, double rounding_mm,
                          double tolerance_mm)
{
    *filled_mm2 = 0;
    g_autoptr(tg__edges) edges = NULL;
    TG_TRY(tg__mesh_tidy(mesh, &edges));
    /* Each piece may be off by the tolerance, in the opposite direction to its neighbour. */
    const double reaches_mm[] = {ROUNDINGS_IN_REACH * rounding_mm, tolerance_mm, 2 * tolerance_mm};
    for (size_t pass = 0; pass < G_N_ELEMENTS(reaches_mm) && !edges->is_closed; pass++) {
        TG_TRY(join_open_ends(mesh, &edges, reaches_mm[pass]));
        TG_TRY(split_open_edges(mesh, &edges, reaches_mm[pass]));
    }
    if (!edges->is_closed)
        TG_TRY(fill_loops(filled_mm2, mesh, &edges));
    return tg__mesh_drop_flaps(mesh);
}
