#include "Statistics/regions.h"

#include "Core/order.h"
#include "Core/sets.h"

static const double TELLING_SHARE = 0.02;

typedef struct merge {
    double cost, area;
    uint32_t a, b;
    size_t time; /* how many merges had been made when it was costed */
} merge;

typedef struct cluster {
    double area;
    size_t changed;
    GArray *neighbours; /* any vertex of each */
} cluster;

typedef struct clustering {
    size_t count, dimensions, made;
    float *means;
    cluster *clusters;
    uint32_t *parents;
    size_t *visited;
    GSequence *queue;
    merge *history;
} clustering;

static void clustering_clear(clustering *c)
{
    for (size_t v = 0; c->clusters && v < c->count; v++)
        if (c->clusters[v].neighbours)
            g_array_unref(c->clusters[v].neighbours);
    g_free(c->clusters);
    g_free(c->parents);
    g_free(c->visited);
    g_free(c->history);
    g_sequence_free(c->queue);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(clustering, clustering_clear)

TG_VECTORISED static double squared_distance(const float *a, const float *b, size_t count)
{
    float lanes[16] = {0};
    size_t i = 0;
    for (; i + 16 <= count; i += 16)
        for (int lane = 0; lane < 16; lane++)
            lanes[lane] += (a[i + lane] - b[i + lane]) * (a[i + lane] - b[i + lane]);
    double sum = 0;
    for (; i < count; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    for (int lane = 0; lane < 16; lane++)
        sum += lanes[lane];
    return sum;
}

/* Among equal costs the small regions go first, which keeps borders short. */
static int cheaper_first(const void *first, const void *second, void *unused G_GNUC_UNUSED)
{
    const merge *x = first, *y = second;
    const double keys[][2] = {{x->cost, y->cost}, {x->area, y->area}, {x->a, y->a}, {x->b, y->b}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static void offer(clustering *c, uint32_t a, uint32_t b)
{
    double x = c->clusters[a].area, y = c->clusters[b].area;
    double apart =
        squared_distance(c->means + a * c->dimensions, c->means + b * c->dimensions, c->dimensions);
    merge m = {x * y / (x + y) * apart, x + y, MIN(a, b), MAX(a, b), c->made};
    g_sequence_insert_sorted(c->queue, g_memdup2(&m, sizeof m), cheaper_first, NULL);
}

static void make_merge(clustering *c, merge m)
{
    cluster *kept = &c->clusters[m.a], *gone = &c->clusters[m.b];
    float *mean = c->means + m.a * c->dimensions, share = (float)(gone->area / m.area);
    for (size_t d = 0; d < c->dimensions; d++)
        mean[d] += share * (c->means[m.b * c->dimensions + d] - mean[d]);
    c->history[c->made++] = m;
    c->visited[m.a] = kept->changed = gone->changed = c->made;
    kept->area = m.area;
    tg__sets_join(c->parents, m.a, m.b);
    GArray *around =
        g_array_append_vals(kept->neighbours, gone->neighbours->data, gone->neighbours->len);
    guint distinct = 0;
    for (guint i = 0; i < around->len; i++) {
        uint32_t other = tg__sets_root(c->parents, g_array_index(around, uint32_t, i));
        if (c->visited[other] == c->made)
            continue;
        c->visited[other] = c->made;
        g_array_index(around, uint32_t, distinct++) = other;
        offer(c, m.a, other);
    }
    g_array_set_size(around, distinct);
}

static tg_status merge_all(clustering *c, const tg_mesh *mesh, const float *areas)
{
    g_autoptr(tg__edges) edges = NULL;
    TG_TRY(tg__edges_find(&edges, mesh));
    TG_ALLOCATE_ZEROS(c->clusters, c->count);
    TG_ALLOCATE_ZEROS(c->visited, c->count);
    TG_ALLOCATE(c->parents, c->count);
    TG_ALLOCATE(c->history, c->count);
    tg__sets_reset(c->parents, c->count);
    for (size_t v = 0; v < c->count; v++)
        c->clusters[v] =
            (cluster){areas[v] + 1e-30, 0, g_array_new(false, false, sizeof(uint32_t))};
    for (size_t e = 0; e < edges->count; e++) {
        const uint32_t *ends = edges->ends[e];
        g_array_append_val(c->clusters[ends[0]].neighbours, ends[1]);
        g_array_append_val(c->clusters[ends[1]].neighbours, ends[0]);
        if (ends[0] != ends[1])
            offer(c, ends[0], ends[1]);
    }
    while (!g_sequence_is_empty(c->queue)) {
        GSequenceIter *first = g_sequence_get_begin_iter(c->queue);
        merge m = *(merge *)g_sequence_get(first);
        g_sequence_remove(first);
        if (c->clusters[m.a].changed <= m.time && c->clusters[m.b].changed <= m.time)
            make_merge(c, m);
    }
    return TG_OK;
}

static size_t merges_to_keep(const clustering *c, size_t wanted)
{
    size_t most = MIN(wanted ? wanted : TG__MOST_AUTOMATIC_REGIONS, c->count);
    size_t kept = MIN(c->count - most, c->made);
    double total = 0;
    for (size_t i = 0; i < c->made; i++)
        total += c->history[i].cost;
    while (!wanted && kept < c->made && c->history[kept].cost <= TELLING_SHARE * total)
        kept++;
    return kept;
}

tg_status tg__cluster_regions(uint32_t *region_of_vertex, size_t *count, const tg_mesh *mesh,
                              const float *areas, float *features, size_t dimensions, size_t wanted)
{
    size_t vertices = mesh->vertex_count;
    g_auto(clustering)
        c = {vertices, dimensions, .means = features, .queue = g_sequence_new(g_free)};
    TG_TRY(merge_all(&c, mesh, areas));
    tg__sets_reset(region_of_vertex, vertices);
    for (size_t i = merges_to_keep(&c, wanted); i-- > 0;)
        tg__sets_join(region_of_vertex, c.history[i].a, c.history[i].b);
    *count = tg__sets_number(region_of_vertex, vertices);

    g_autofree float *sizes = g_new0(float, *count);
    g_autofree uint64_t *order = g_new(uint64_t, *count);
    for (size_t v = 0; v < vertices; v++)
        sizes[region_of_vertex[v]] += areas[v];
    for (size_t r = 0; r < *count; r++)
        order[r] = tg__keyed(tg__float_key(-sizes[r]), r);
    TG_TRY(tg__sort_keyed(order, *count));
    for (size_t r = 0; r < *count; r++)
        c.parents[(uint32_t)order[r]] = r;
    for (size_t v = 0; v < vertices; v++)
        region_of_vertex[v] = c.parents[region_of_vertex[v]];
    return TG_OK;
}
