/* Queries go down the tree in packets of neighbours. A node's children, one to a vector lane, are
 * tested against the packet's box, and those that are near against each query. At a leaf the lanes
 * hold its triangles instead, and each query that it could improve tries them all at once. */
#include "Geometry/search_tree.h"

#include "Core/order.h"
#include "Core/spill.h"

enum {
    LANES = TG__CHILDREN,
    QUERIES = 32, /* in a packet: two vectors, as each step down the tree mostly waits */
    OUT_OF_REACH = 0x7f800000, /* the bits of infinity */
    KEPT_LEAVES = 32,
    /* Batches are many, to be shared evenly; and long, as each starts with no leaves or guess. */
    LEAST_BATCHES = 32,
    LEAST_PACKETS = 4,
    MOST_PACKETS = 128
};

/* Of two triangles that meet at the closest point, the one that faces the query most squarely knows
 * which side it is on. This share of the squared distance breaks the tie in its favour. */
static const float SQUARENESS = 1e-4F;
/* The cosine of 1 degree. One that faces the query so squarely is believed at a vertex too, where
 * only a tip flatter than that could belie it. */
static const float SQUARE_COSINE = 0.99985F;
static const float GUESS_MARGIN = 2.5F;

/* Unrolled in full, these loops would not be vectorised. */
#define EACH_LANE _Pragma("GCC unroll 1") for (int lane = 0; lane < LANES; lane++)
#define EACH_QUERY _Pragma("GCC unroll 4") for (int lane = 0; lane < QUERIES; lane++)

typedef enum query {
    CLOSEST,
    CLOSEST_FACING,
    RAY
} query;

/* Floats that are not negative order as their bits do, and integers have a vector minimum. */
typedef union lanes {
    _Alignas(64) float values[QUERIES];
    int32_t bits[QUERIES];
} lanes;

typedef struct packet {
    lanes best; /* squared distance, or distance along the ray */
    lanes side;
    float point[3][QUERIES], direction[3][QUERIES];
    float place[3][QUERIES], reciprocal[3][QUERIES]; /* of those, in the frame of the boxes */
    float low[3], high[3];                           /* around those places */
    uint32_t triangle[QUERIES];
} packet;

typedef struct triple {
    float x, y, z;
} triple;

TG_INLINE triple minus(triple a, triple b)
{
    return (triple){a.x - b.x, a.y - b.y, a.z - b.z};
}

TG_INLINE triple times(triple v, float factor)
{
    return (triple){v.x * factor, v.y * factor, v.z * factor};
}

TG_INLINE float dot(triple a, triple b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

TG_INLINE triple cross(triple a, triple b)
{
    return (triple){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

TG_INLINE triple triple_of(const float values[3])
{
    return (triple){values[0], values[1], values[2]};
}

TG_INLINE triple in_lane(const float values[3][LANES], int lane)
{
    return (triple){values[0][lane], values[1][lane], values[2][lane]};
}

TG_INLINE float smaller(float a, float b)
{
    return a < b ? a : b;
}

TG_INLINE float larger(float a, float b)
{
    return a > b ? a : b;
}

TG_INLINE int32_t least_of(const lanes *distances, int count)
{
    int32_t least = OUT_OF_REACH;
#pragma GCC unroll 1
    for (int lane = 0; lane < count; lane++)
        least = MIN(least, distances->bits[lane]);
    return least;
}

/* Each query's distance to the box; infinite where the box cannot improve on its best. */
TG_INLINE void approach(lanes *out, const packet *p, const tg__search *search, uint32_t node,
                        query kind)
{
    EACH_QUERY
    {
        float distance = 0, bound = p->best.values[lane];
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            float low = search->low[axis][node], high = search->high[axis][node],
                  place = p->place[axis][lane];
            if (kind == RAY) {
                float below = (low - place) * p->reciprocal[axis][lane],
                      above = (high - place) * p->reciprocal[axis][lane];
                distance = larger(smaller(below, above), distance);
                bound = smaller(larger(below, above) * 1.00001F, bound);
            } else {
                float gap = place - smaller(larger(place, low), high);
                distance += gap * gap;
            }
        }
        out->values[lane] = distance <= bound ? distance : INFINITY;
    }
}

/* A bit for each of the nodes from `first` on that lies within `squared` of the packet's own box.
 */
TG_INLINE uint32_t near_packet(const packet *p, const tg__search *search, uint32_t first,
                               float squared)
{
    uint32_t near = 0;
    EACH_LANE
    {
        float distance = 0;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            float low = larger((search->low[axis] + first)[lane], p->low[axis]);
            float gap =
                low - smaller(low, smaller((search->high[axis] + first)[lane], p->high[axis]));
            distance += gap * gap;
        }
        near |= (uint32_t)(distance <= squared) << lane;
    }
    return near;
}

/* Each triangle in a frame of its own: corner a at zero, b along x, c above them, z outwards. */
typedef struct leaf {
    _Alignas(64) float origin[3][LANES];
    float axes[3][3][LANES];
    float lengths[3][LANES], to_c[2][2][LANES]; /* of ab, ac and bc; the directions of ac and bc */
    float handicap[LANES]; /* infinite for a triangle with no area and so no side */
    uint32_t triangle[LANES];
} leaf;

/* The nudge keeps a side or a triangle of no size from giving NaN. */
TG_INLINE triple unit(float *length, triple v, triple nudge)
{
    v = minus(v, times(nudge, -1e-17F));
    *length = sqrtf(dot(v, v));
    return times(v, 1 / *length);
}

TG_INLINE void set_lane(float values[3][LANES], int lane, triple v)
{
    values[0][lane] = v.x;
    values[1][lane] = v.y;
    values[2][lane] = v.z;
}

TG_INLINE void load_leaf(leaf *restrict l, const tg__search *search, uint32_t node)
{
    const tg_mesh *mesh = search->mesh;
    const uint32_t *order = search->order + search->starts[node];
    uint32_t count = search->starts[node + 1] - search->starts[node];
    float corners[3][LANES][3];
    for (uint32_t lane = 0; lane < LANES; lane++) {
        uint32_t triangle = l->triangle[lane] = order[MIN(lane, count - 1)];
#pragma GCC unroll 3
        for (int corner = 0; corner < 3; corner++)
            memcpy(corners[corner][lane], mesh->vertices[mesh->triangles[triangle][corner]],
                   sizeof *mesh->vertices);
    }
    EACH_LANE
    {
        triple a = triple_of(corners[0][lane]), ac = minus(triple_of(corners[2][lane]), a);
        set_lane(l->origin, lane, a);
        float height;
        triple x =
            unit(&l->lengths[0][lane], minus(triple_of(corners[1][lane]), a), (triple){1, 0, 0});
        triple y = unit(&height, cross(cross(x, ac), x), cross(x, (triple){0.31F, 0.57F, 0.76F}));
        bool has_area = smaller(height, l->lengths[0][lane]) >
                        1e-6F * larger(height, l->lengths[0][lane]) + 1e-15F;
        l->handicap[lane] = has_area ? 0 : INFINITY;
        set_lane(l->axes[0], lane, x);
        set_lane(l->axes[1], lane, y);
        set_lane(l->axes[2], lane, cross(x, y));
#pragma GCC unroll 2
        for (int side = 0; side < 2; side++) {
            triple line = {dot(ac, x) - (side ? l->lengths[0][lane] : 0), fabsf(dot(ac, y)), 0};
            line = unit(&l->lengths[side + 1][lane], line, (triple){0, 1, 0});
            l->to_c[side][0][lane] = line.x;
            l->to_c[side][1][lane] = line.y;
        }
    }
}

TG_INLINE triple in_frame(const leaf *l, int lane, triple v)
{
    return (triple){dot(v, in_lane(l->axes[0], lane)), dot(v, in_lane(l->axes[1], lane)),
                    dot(v, in_lane(l->axes[2], lane))};
}

/* How far a point of the triangle's plane lies along each side, and inside it. */
TG_INLINE void from_sides(float along[3], float inside[3], const leaf *l, int lane, float x,
                          float y)
{
    float from_b = x - l->lengths[0][lane];
    along[0] = x;
    inside[0] = y;
    along[1] = x * l->to_c[0][0][lane] + y * l->to_c[0][1][lane];
    inside[1] = x * l->to_c[0][1][lane] - y * l->to_c[0][0][lane];
    along[2] = from_b * l->to_c[1][0][lane] + y * l->to_c[1][1][lane];
    inside[2] = y * l->to_c[1][0][lane] - from_b * l->to_c[1][1][lane];
}

/* The squared distance within the plane from a point to the triangle. */
TG_INLINE float squared_aside(const leaf *l, int lane, float x, float y)
{
    float along[3], inside[3], squares[3];
    from_sides(along, inside, l, lane, x, y);
#pragma GCC unroll 3
    for (int side = 0; side < 3; side++) {
        float past = along[side] - smaller(larger(along[side], 0), l->lengths[side][lane]);
        squares[side] = past * past + inside[side] * inside[side];
    }
    float least = smaller(squares[0], smaller(squares[1], squares[2]));
    return smaller(inside[0], smaller(inside[1], inside[2])) > 0 ? 0 : least;
}

/* `side` is positive in front of the triangle. */
TG_INLINE float distance_in_lane(float *side, const leaf *l, int lane, triple point,
                                 triple direction, query kind)
{
    triple at = in_frame(l, lane, minus(point, in_lane(l->origin, lane))),
           way = in_frame(l, lane, direction);
    *side = at.z;
    if (kind == RAY) {
        float distance = -at.z / way.z,
              overlap = 1e-5F * (l->lengths[0][lane] + distance); /* no ray slips through */
        bool meets = (distance >= 0) &
                     (squared_aside(l, lane, at.x + distance * way.x, at.y + distance * way.y) <=
                      overlap * overlap);
        return meets ? fabsf(distance) : INFINITY;
    }
    float squared = at.z * at.z + (1 + SQUARENESS) * squared_aside(l, lane, at.x, at.y);
    return kind == CLOSEST || way.z > 0 ? squared : INFINITY;
}

TG_INLINE void try_leaf(packet *restrict p, int asker, const leaf *l, query kind)
{
    triple point = {p->point[0][asker], p->point[1][asker], p->point[2][asker]},
           direction = {p->direction[0][asker], p->direction[1][asker], p->direction[2][asker]};
    lanes found, sides;
    EACH_LANE
    {
        float distance = distance_in_lane(&sides.values[lane], l, lane, point, direction, kind);
        found.values[lane] = distance + l->handicap[lane];
    }
    /* The last bits carry the lane through the minimum. */
    EACH_LANE found.bits[lane] = (found.bits[lane] & -LANES) | lane;
    int32_t least = least_of(&found, LANES), winner = least & (LANES - 1);
    /* Whether it is better is too even a chance to branch on. */
    int32_t better = -(least < p->best.bits[asker]);
    p->best.bits[asker] = MIN(least, p->best.bits[asker]);
    p->side.bits[asker] = (better & sides.bits[winner]) | (~better & p->side.bits[asker]);
    p->triangle[asker] = (better & l->triangle[winner]) | (~better & p->triangle[asker]);
}

/* Neighbouring packets visit much the same leaves. */
typedef struct leaves {
    leaf kept[KEPT_LEAVES];
    uint32_t nodes[KEPT_LEAVES], loaded; /* nodes count from 1 */
    tg__vertex_normal latest;
} leaves;

TG_INLINE const leaf *find_leaf(leaves *restrict l, const tg__search *search, uint32_t node)
{
    uint32_t wanted = node + 1, holders = 0;
#pragma GCC unroll 1
    for (int i = 0; i < KEPT_LEAVES; i++)
        holders |= (uint32_t)(l->nodes[i] == wanted) << i;
    if (holders)
        return &l->kept[__builtin_ctz(holders)];
    uint32_t oldest = l->loaded++ % KEPT_LEAVES;
    l->nodes[oldest] = wanted;
    load_leaf(&l->kept[oldest], search, node);
    return &l->kept[oldest];
}

TG_INLINE void visit_leaf(packet *restrict p, leaves *restrict known, const tg__search *search,
                          uint32_t node, query kind)
{
    lanes distances;
    uint32_t askers = 0;
    approach(&distances, p, search, node, kind);
    EACH_QUERY askers |= (uint32_t)(distances.bits[lane] != OUT_OF_REACH) << lane;
    const leaf *l = askers ? find_leaf(known, search, node) : NULL;
    for (; askers; askers &= askers - 1)
        try_leaf(p, __builtin_ctz(askers), l, kind);
}

/* The nodes still to visit, each under the bits of its distance. */
typedef struct stack {
    uint64_t nodes[TG__TREE_DEPTH * LANES];
    int count;
} stack;

/* Those that could improve on a query's best; the nearest on top. */
TG_INLINE void push_children(stack *restrict pending, const packet *p, const tg__search *search,
                             uint32_t node, float worst_best, query kind)
{
    uint32_t first = search->starts[node] - search->mesh->triangle_count;
    uint32_t children = (1U << (search->starts[node + 1] - search->starts[node])) - 1;
    if (kind != RAY)
        children &= near_packet(p, search, first, worst_best);
    uint64_t *pushed = pending->nodes + pending->count;
    int count = 0;
    for (; children; children &= children - 1) {
        lanes distances;
        uint32_t child = first + __builtin_ctz(children);
        approach(&distances, p, search, child, kind);
        int32_t least = least_of(&distances, QUERIES);
        pushed[count] = tg__keyed(least, ~child);
        count += least != OUT_OF_REACH;
    }
    pending->count += count;
    for (int i = 1; i < count; i++) {
        uint64_t own = pushed[i];
        int at = i;
        for (; at > 0 && pushed[at - 1] < own; at--)
            pushed[at] = pushed[at - 1];
        pushed[at] = own;
    }
}

TG_INLINE int32_t worst_best_of(const packet *p)
{
    int32_t worst = 0;
    EACH_QUERY worst = MAX(worst, p->best.bits[lane]);
    return worst;
}

TG_INLINE void descend(packet *restrict p, leaves *restrict known, const tg__search *search,
                       query kind)
{
    stack pending;
    pending.nodes[0] = ~(uint32_t)(search->nodes - 1);
    pending.count = search->nodes > 0;
    while (pending.count) {
        uint64_t top = pending.nodes[--pending.count];
        uint32_t node = ~(uint32_t)top;
        if (node < search->leaves) {
            visit_leaf(p, known, search, node, kind);
            continue;
        }
        union {
            int32_t bits;
            float value;
        } worst = {worst_best_of(p)};
        if ((int32_t)(top >> 32) <= worst.bits)
            push_children(&pending, p, search, node, worst.value, kind);
    }
}

typedef struct queries {
    const tg__search *search;
    query kind;
    float (*points)[3], (*directions)[3];
    float bound;
    tg__hit *hits;
} queries;

TG_INLINE double along_row(const double row[3], float values[3][QUERIES], int lane)
{
    return row[0] * values[0][lane] + row[1] * values[1][lane] + row[2] * values[2][lane];
}

/* Neighbouring packets lie about equally far from the surface, and a tight bound from the start
 * saves most of the work. `guess` carries that bound from one packet to the next. */
TG_INLINE void answer_packet(const queries *q, leaves *known, const uint64_t *items, size_t count,
                             float *guess, query kind)
{
    packet p;
    for (size_t lane = 0; lane < QUERIES; lane++) {
        uint32_t i = (uint32_t)items[MIN(lane, count - 1)];
        for (int axis = 0; axis < 3; axis++) {
            p.point[axis][lane] = q->points[i][axis];
            p.direction[axis][lane] = kind == CLOSEST ? 0 : q->directions[i][axis];
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        const double *row = q->search->to_boxes.m[axis];
        EACH_QUERY p.place[axis][lane] = (float)(along_row(row, p.point, lane) + row[3]);
        float low = INFINITY, high = -INFINITY;
#pragma omp simd reduction(min : low) reduction(max : high)
        for (int lane = 0; lane < QUERIES; lane++) {
            low = MIN(low, p.place[axis][lane]);
            high = MAX(high, p.place[axis][lane]);
        }
        p.low[axis] = low;
        p.high[axis] = high;
        if (kind == RAY)
            EACH_QUERY p.reciprocal[axis][lane] =
                1 / ((float)along_row(row, p.direction, lane) + 1e-20F);
    }
    EACH_QUERY p.triangle[lane] = TG__NO_TRIANGLE;
    p.side = (lanes){0};
    for (float bound = smaller(*guess, q->bound);; bound = q->bound) {
        EACH_QUERY p.best.values[lane] =
            p.triangle[lane] == TG__NO_TRIANGLE ? bound : p.best.values[lane];
        descend(&p, known, q->search, kind);
        int missed = 0;
        EACH_QUERY missed += p.triangle[lane] == TG__NO_TRIANGLE;
        if (!missed || bound == q->bound)
            break;
    }
    float farthest = 0;
    for (size_t lane = 0; lane < count; lane++) {
        tg__hit hit = {p.triangle[lane], INFINITY};
        farthest = larger(p.best.values[lane], farthest);
        if (hit.triangle != TG__NO_TRIANGLE) {
            p.best.bits[lane] &= -LANES;
            float best = p.best.values[lane], side = p.side.values[lane];
            float size =
                kind == RAY ? best : sqrtf((best + SQUARENESS * side * side) / (1 + SQUARENESS));
            float at_vertex = kind == CLOSEST && fabsf(side) < SQUARE_COSINE * size
                                  ? tg__side_at_vertex(&known->latest, q->search, hit.triangle,
                                                       tg__load(q->points[(uint32_t)items[lane]]))
                                  : 0;
            hit.distance = copysignf(size, at_vertex != 0 ? at_vertex : side);
        }
        q->hits[(uint32_t)items[lane]] = hit;
    }
    *guess = kind == RAY ? INFINITY
                         : larger(GUESS_MARGIN * farthest, *guess < q->bound ? 0.7F * *guess : 0);
}

TG_VECTORISED static void answer_batch(const queries *q, const uint64_t *items, size_t count)
{
    float guess = INFINITY;
    leaves known;
    memset(known.nodes, 0, sizeof known.nodes);
    known.loaded = 0;
    known.latest.vertex = TG__NO_VERTEX;
    for (size_t first = 0; first < count; first += QUERIES) {
        size_t size = MIN(QUERIES, count - first);
        tg__spill_tend();
        if (q->kind == RAY)
            answer_packet(q, &known, items + first, size, &guess, RAY);
        else if (q->kind == CLOSEST)
            answer_packet(q, &known, items + first, size, &guess, CLOSEST);
        else
            answer_packet(q, &known, items + first, size, &guess, CLOSEST_FACING);
    }
}

static tg_status answer(const queries *q, size_t count)
{
    g_autofree uint64_t *order = NULL;
    TG_TRY(tg__order_along(&order, &q->search->curve, q->points, count));
    size_t batch = CLAMP(count / LEAST_BATCHES / QUERIES, LEAST_PACKETS, MOST_PACKETS) * QUERIES;
#pragma omp parallel for schedule(dynamic) if (count > batch)
    for (size_t first = 0; first < count; first += batch)
        answer_batch(q, order + first, MIN(batch, count - first));
    return TG_OK;
}

tg_status tg__search_closest(tg__hit *hits, const tg__search *search, float (*points)[3],
                             float (*facing)[3], size_t count, double reach_mm)
{
    float bound = (float)(reach_mm * reach_mm);
    return answer(
        &(queries){search, facing ? CLOSEST_FACING : CLOSEST, points, facing, bound, hits}, count);
}

tg_status tg__search_rays(tg__hit *hits, const tg__search *search, float (*origins)[3],
                          float (*directions)[3], size_t count)
{
    return answer(&(queries){search, RAY, origins, directions, INFINITY, hits}, count);
}

tg__vec tg__closest_on_triangle(double weights[3], const tg_mesh *mesh, size_t triangle,
                                tg__vec point)
{
    tg__vec normal = tg__area_normal(mesh, triangle), on_rim = point, over = {0};
    double square = tg__dot(normal, normal), rim_square = INFINITY, inner[3], outer[3] = {0};
    bool inside = square > 0;
    for (int side = 0; side < 3; side++) {
        int end = (side + 1) % 3, opposite = (side + 2) % 3;
        tg__vec start = tg__corner(mesh, triangle, side), from_start = tg__sub(point, start);
        tg__vec edge = tg__sub(tg__corner(mesh, triangle, end), start);
        inner[opposite] = inside ? tg__dot(tg__cross(edge, from_start), normal) / (2 * square) : 0;
        inside = inside && inner[opposite] > 0;
        over = tg__step(over, tg__corner(mesh, triangle, opposite), inner[opposite]);

        double along = tg__dot(from_start, edge) / MAX(tg__dot(edge, edge), 1e-300);
        along = CLAMP(along, 0, 1);
        tg__vec away = tg__step(from_start, edge, -along);
        if (tg__dot(away, away) < rim_square) {
            rim_square = tg__dot(away, away);
            on_rim = tg__step(start, edge, along);
            outer[side] = 1 - along;
            outer[end] = along;
            outer[opposite] = 0;
        }
    }
    if (weights)
        memcpy(weights, inside ? inner : outer, sizeof inner);
    return inside ? over : on_rim;
}
