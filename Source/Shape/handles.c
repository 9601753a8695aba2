/* Each edge gets a mark such that a loop parts the surface just when its marks cancel (a cocycle
 * from a tree and a cotree). A shortest-path search then finds the shortest loop that does not. */
#include "Shape/repair.h"

#include "Core/order.h"
#include "Core/sets.h"

/* In square roots of the area: the loop that is cut, and the way round from one side of it to the
 * other. The second keeps a thin ring from passing for a slip. */
static const double LONGEST_LOOP = 0.35, LONGEST_DETOUR = 2;

typedef struct visit {
    double distance;
    uint64_t mark;
    uint32_t round, edge; /* the search that last came here, and by which edge */
    bool settled;
} visit;

typedef struct graph {
    const tg_mesh *mesh;
    tg__edges *edges;
    tg__fans fans;
    uint64_t *marks, *heap;
    visit *visits;
    size_t waiting;
    uint32_t round;
    double shortest_mm;
    uint32_t closing_edge; /* of the shortest loop */
} graph;

static void graph_clear(graph *g)
{
    tg__edges_free(g->edges);
    tg__fans_clear(&g->fans);
    g_free(g->marks);
    g_free(g->heap);
    g_free(g->visits);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(graph, graph_clear)

static tg_status graph_init(graph *g, const tg_mesh *mesh)
{
    g->mesh = mesh;
    TG_TRY(tg__edges_find(&g->edges, mesh));
    TG_TRY(tg__fans_find(&g->fans, mesh));
    TG_ALLOCATE_ZEROS(g->marks, g->edges->count);
    TG_ALLOCATE(g->heap, 3 * mesh->triangle_count + 1);
    TG_ALLOCATE_ZEROS(g->visits, mesh->vertex_count);
    return TG_OK;
}

static void push(graph *g, uint64_t item)
{
    size_t at = g->waiting++;
    for (; at > 0 && g->heap[(at - 1) / 2] > item; at = (at - 1) / 2)
        g->heap[at] = g->heap[(at - 1) / 2];
    g->heap[at] = item;
}

static uint32_t pop(graph *g)
{
    uint64_t least = g->heap[0], last = g->heap[--g->waiting];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < g->waiting; at = child) {
        child += child + 1 < g->waiting && g->heap[child + 1] < g->heap[child];
        if (g->heap[child] >= last)
            break;
        g->heap[at] = g->heap[child];
    }
    g->heap[at] = last;
    return (uint32_t)least;
}

/* Dijkstra's search, as far as a loop shorter than the shortest so far could reach. */
static void search_from(graph *g, uint32_t source)
{
    g->visits[source] = (visit){.round = ++g->round, .edge = UINT32_MAX};
    g->waiting = 0;
    for (push(g, source); g->waiting;) {
        uint32_t v = pop(g);
        visit *here = &g->visits[v];
        if (2 * here->distance > g->shortest_mm)
            return;
        for (uint32_t i = g->fans.first[v]; !here->settled && i < g->fans.first[v + 1]; i++) {
            uint32_t side = g->fans.sides[i], edge = g->edges->of_side[side];
            uint32_t w = tg__side_vertex(g->mesh, side, 1);
            visit *there = &g->visits[w];
            double distance = here->distance + tg__distance(tg__load(g->mesh->vertices[v]),
                                                            tg__load(g->mesh->vertices[w]));
            uint64_t mark = here->mark ^ g->marks[edge];
            if (there->round != g->round || (!there->settled && distance < there->distance)) {
                *there = (visit){distance, mark, g->round, edge, false};
                push(g, tg__keyed(tg__float_key((float)distance), w));
            } else if (there->settled && mark != there->mark &&
                       distance + there->distance < g->shortest_mm) {
                g->shortest_mm = distance + there->distance;
                g->closing_edge = edge;
            }
        }
        here->settled = true;
    }
}

static tg_status mark_edges(graph *g)
{
    const tg__edges *edges = g->edges;
    g_autofree uint32_t(*neighbours)[3] = NULL;
    g_autofree uint32_t *sets = NULL, *order = NULL, *entered_by = NULL;
    g_autofree bool *in_tree = NULL;
    TG_TRY(tg__neighbours_find(&neighbours, g->mesh));
    TG_ALLOCATE(sets, g->mesh->vertex_count);
    TG_ALLOCATE_ZEROS(order, g->mesh->triangle_count);
    TG_ALLOCATE_ZEROS(entered_by, g->mesh->triangle_count);
    TG_ALLOCATE_ZEROS(in_tree, edges->count);
    size_t reached = 1;
    for (size_t i = 0; i < reached; i++)
        for (uint32_t side = 0; side < 3; side++) {
            uint32_t next = neighbours[order[i]][side], edge = edges->of_side[3 * order[i] + side];
            if (next && !entered_by[next]) {
                entered_by[next] = edge + 1;
                in_tree[edge] = true;
                order[reached++] = next;
            }
        }
    tg__random random = tg__random_stream(0, 0);
    tg__sets_reset(sets, g->mesh->vertex_count);
    for (size_t edge = 0; edge < edges->count; edge++) {
        if (in_tree[edge])
            continue;
        if (tg__sets_root(sets, edges->ends[edge][0]) == tg__sets_root(sets, edges->ends[edge][1]))
            g->marks[edge] = tg__random_bits(&random);
        tg__sets_join(sets, edges->ends[edge][0], edges->ends[edge][1]);
    }
    for (size_t i = reached - 1; i > 0; i--) {
        const uint32_t *own = edges->of_side + 3 * (size_t)order[i];
        g->marks[entered_by[order[i]] - 1] = g->marks[own[0]] ^ g->marks[own[1]] ^ g->marks[own[2]];
    }
    return TG_OK;
}

/* Every such loop has a marked edge, so only their ends need be tried. */
static bool find_loop(bool *on_loop, graph *g)
{
    for (size_t edge = 0; edge < g->edges->count; edge++) {
        double before_mm = g->shortest_mm;
        if (g->marks[edge])
            search_from(g, g->edges->ends[edge][0]);
        if (g->shortest_mm == before_mm)
            continue;
        memset(on_loop, false, g->edges->count);
        on_loop[g->closing_edge] = true;
        for (int end = 0; end < 2; end++)
            for (uint32_t v = g->edges->ends[g->closing_edge][end], back;
                 (back = g->visits[v].edge) != UINT32_MAX;
                 v ^= g->edges->ends[back][0] ^ g->edges->ends[back][1])
                on_loop[back] = !on_loop[back];
    }
    return memchr(on_loop, true, g->edges->count);
}

/* The two caps, which are the last vertices, lie on each other; this draws them apart. */
static void round_caps(tg_mesh *mesh, const tg__fans *fans)
{
    for (int round = 0; round < 4; round++)
        for (size_t cap = mesh->vertex_count - 2; cap < mesh->vertex_count; cap++)
            for (uint32_t i = fans->first[cap]; i <= fans->first[cap + 1]; i++) {
                uint32_t v =
                    i < fans->first[cap + 1] ? tg__side_vertex(mesh, fans->sides[i], 1) : cap;
                tg__vec sum = {0};
                for (uint32_t j = fans->first[v]; j < fans->first[v + 1]; j++)
                    sum = tg__add(
                        sum, tg__load(mesh->vertices[tg__side_vertex(mesh, fans->sides[j], 1)]));
                tg__store(mesh->vertices[v],
                          tg__scale(sum, 1.0 / (fans->first[v + 1] - fans->first[v])));
            }
}

/* The middle and the length of the way round, from the last cap to the one before it. */
static tg__trait trace_detour(const graph *g, double loop_mm)
{
    uint32_t v = g->mesh->vertex_count - 2;
    tg__vec sum = tg__scale(tg__load(g->mesh->vertices[v]), loop_mm);
    double length_mm = loop_mm;
    for (uint32_t back; (back = g->visits[v].edge) != UINT32_MAX;) {
        tg__vec from = tg__load(g->mesh->vertices[v]);
        v ^= g->edges->ends[back][0] ^ g->edges->ends[back][1];
        double step_mm = tg__distance(from, tg__load(g->mesh->vertices[v]));
        sum = tg__step(sum, from, step_mm);
        length_mm += step_mm;
    }
    return (tg__trait){TG__HANDLE, tg__scale(sum, 1 / length_mm), length_mm / (2 * G_PI)};
}

tg_status tg__cut_handle(tg_mesh **mesh, tg__trait *handle, bool *was_cut, bool only_slips)
{
    double size_mm = only_slips ? sqrt(tg__mesh_area(*mesh)) : INFINITY, loop_mm;
    g_auto(graph) before = {.shortest_mm = LONGEST_LOOP * size_mm};
    g_auto(graph) after = {.shortest_mm = 2 * LONGEST_DETOUR * size_mm};
    g_autofree bool *on_loop = NULL;
    TG_TRY(graph_init(&before, *mesh));
    TG_TRY(mark_edges(&before));
    TG_ALLOCATE_ZEROS(on_loop, before.edges->count);
    *was_cut = find_loop(on_loop, &before);
    if (!*was_cut)
        return TG_OK;
    size_t caps;
    TG_TRY(tg__split_fans(mesh, before.edges, on_loop));
    TG_TRY(tg__cap_holes(mesh, &caps, &loop_mm, NULL));
    TG_TRY(graph_init(&after, *mesh));
    search_from(&after, (*mesh)->vertex_count - 1);
    *was_cut = caps == 2 && after.visits[(*mesh)->vertex_count - 2].settled;
    if (*was_cut)
        *handle = trace_detour(&after, loop_mm);
    round_caps(*mesh, &after.fans);
    return TG_OK;
}
