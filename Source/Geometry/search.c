/* Queries go down the tree sixteen neighbours at a time, one to a vector lane. */
#include "Geometry/search_tree.h"

enum {
    LANES = 16,
    THREADED_POINTS = 512
};

/* Of triangles that meet at the closest point, the one that faces the query most squarely knows
 * which side it is on. This share of the squared distance breaks the tie in its favour. */
static const float SQUARENESS = 1e-4F;

#define EACH_LANE _Pragma("GCC unroll 1") for (int lane = 0; lane < LANES; lane++)

typedef enum query {
    CLOSEST,
    CLOSEST_FACING,
    RAY
} query;

typedef struct packet {
    _Alignas(64) float point[3][LANES];
    float direction[3][LANES], reciprocal[3][LANES];
    float best[LANES]; /* squared distance, or distance along the ray */
    float side[LANES];
    uint32_t triangle[LANES];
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

/* The least distance to the box among the lanes that it could improve, as the bits of a float,
 * which order as the distances do; INT32_MAX if there is none. */
TG_INLINE int32_t approach(const packet *p, const tg__node *node, query kind)
{
    int32_t nearest = INT32_MAX;
    EACH_LANE
    {
        float distance = 0, bound = p->best[lane];
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            float below = node->low[axis] - p->point[axis][lane];
            float above = p->point[axis][lane] - node->high[axis];
            if (kind == RAY) {
                below *= p->reciprocal[axis][lane];
                above *= -p->reciprocal[axis][lane];
                distance = larger(smaller(below, above), distance);
                bound = smaller(larger(below, above) * 1.00001F, bound);
            } else {
                float gap = larger(larger(below, above), 0);
                distance += gap * gap;
            }
        }
        int32_t bits;
        memcpy(&bits, &distance, sizeof bits);
        bits = distance <= bound ? bits : INT32_MAX;
        nearest = MIN(nearest, bits);
    }
    return nearest;
}

TG_INLINE float squared_to_edge(triple from_start, triple edge, float reciprocal_square)
{
    float along = smaller(larger(dot(from_start, edge) * reciprocal_square, 0), 1);
    triple away = minus(from_start, times(edge, along));
    return dot(away, away);
}

TG_INLINE void offer(packet *p, int lane, bool valid, float distance, float side, uint32_t triangle)
{
    bool better = valid & (distance < p->best[lane]);
    float old_best = p->best[lane], old_side = p->side[lane];
    uint32_t old_triangle = p->triangle[lane];
    p->best[lane] = better ? distance : old_best;
    p->side[lane] = better ? side : old_side;
    p->triangle[lane] = better ? triangle : old_triangle;
}

TG_INLINE void try_closest(packet *p, const triple v[3], uint32_t triangle, query kind)
{
    const float tiny = 1e-35F;
    triple ab = minus(v[1], v[0]), bc = minus(v[2], v[1]), ca = minus(v[0], v[2]);
    triple normal = cross(ab, bc);
    normal = times(normal, 1 / sqrtf(dot(normal, normal) + tiny));
    triple in_ab = cross(normal, ab), in_bc = cross(normal, bc), in_ca = cross(normal, ca);
    float per_ab = 1 / (dot(ab, ab) + tiny), per_bc = 1 / (dot(bc, bc) + tiny);
    float per_ca = 1 / (dot(ca, ca) + tiny);
    EACH_LANE
    {
        triple point = in_lane(p->point, lane);
        triple a = minus(point, v[0]), b = minus(point, v[1]), c = minus(point, v[2]);
        float height = dot(a, normal), over = height * height;
        float rim =
            smaller(squared_to_edge(a, ab, per_ab),
                    smaller(squared_to_edge(b, bc, per_bc), squared_to_edge(c, ca, per_ca)));
        bool inside = smaller(dot(a, in_ab), smaller(dot(b, in_bc), dot(c, in_ca))) > 0;
        float squared = inside ? over : rim + SQUARENESS * (rim - over);
        bool faces = kind == CLOSEST || dot(in_lane(p->direction, lane), normal) > 0;
        offer(p, lane, faces, squared, height, triangle);
    }
}

TG_INLINE void try_ray(packet *p, const triple v[3], uint32_t triangle)
{
    const float overlap = 1e-4F; /* so that no ray slips between two triangles */
    triple ab = minus(v[1], v[0]), ac = minus(v[2], v[0]), normal = cross(ab, ac);
    EACH_LANE
    {
        triple direction = in_lane(p->direction, lane);
        triple from_a = minus(in_lane(p->point, lane), v[0]), turn = cross(from_a, direction);
        float facing = -1 / dot(direction, normal), distance = dot(from_a, normal) * facing;
        float u = dot(ac, turn) * facing, w = -dot(ab, turn) * facing;
        bool within = (u >= -overlap) & (w >= -overlap) & (u + w <= 1 + overlap) & (distance >= 0);
        offer(p, lane, within, distance, facing, triangle);
    }
}

TG_INLINE void descend(packet *restrict p, const tg__search *search, query kind)
{
    const tg_mesh *mesh = search->mesh;
    const tg__node *pending[TG__TREE_DEPTH], *node = search->nodes;
    int depth = 0;
    while (node) {
        if (!node->count) {
            const tg__node *children = search->nodes + node->first;
            int32_t left = approach(p, children, kind), right = approach(p, children + 1, kind);
            pending[depth] = children + (left <= right);
            depth += MAX(left, right) != INT32_MAX;
            node = children + (left > right);
            if (MIN(left, right) != INT32_MAX)
                continue;
        } else {
            for (uint32_t i = node->first; i < node->first + node->count; i++) {
                uint32_t triangle = (uint32_t)search->order[i];
                triple v[3];
                for (int corner = 0; corner < 3; corner++) {
                    const float *at = mesh->vertices[mesh->triangles[triangle][corner]];
                    v[corner] = (triple){at[0], at[1], at[2]};
                }
                if (kind == RAY)
                    try_ray(p, v, triangle);
                else
                    try_closest(p, v, triangle, kind);
            }
        }
        do
            node = depth ? pending[--depth] : NULL;
        while (node && approach(p, node, kind) == INT32_MAX);
    }
}

typedef struct queries {
    const tg__search *search;
    query kind;
    float (*points)[3], (*directions)[3];
    float bound;
    tg__hit *hits;
} queries;

TG_VECTORISED static void answer_packet(const queries *q, const uint64_t *items, size_t count)
{
    packet p;
    for (size_t lane = 0; lane < LANES; lane++) {
        uint32_t i = (uint32_t)items[MIN(lane, count - 1)];
        for (int axis = 0; axis < 3; axis++) {
            p.point[axis][lane] = q->points[i][axis];
            p.direction[axis][lane] = q->directions ? q->directions[i][axis] : 0;
        }
        p.best[lane] = q->bound;
        p.side[lane] = 1;
        p.triangle[lane] = TG__NO_TRIANGLE;
    }
    if (q->kind == RAY) {
        for (int axis = 0; axis < 3; axis++)
            EACH_LANE p.reciprocal[axis][lane] = 1 / (p.direction[axis][lane] + 1e-20F);
        descend(&p, q->search, RAY);
    } else if (q->kind == CLOSEST_FACING) {
        descend(&p, q->search, CLOSEST_FACING);
    } else {
        descend(&p, q->search, CLOSEST);
    }
    for (size_t lane = 0; lane < count; lane++) {
        float distance = p.best[lane], height = p.side[lane];
        if (q->kind != RAY)
            distance = sqrtf(larger(distance + SQUARENESS * height * height, 0) / (1 + SQUARENESS));
        distance = p.triangle[lane] == TG__NO_TRIANGLE ? INFINITY : copysignf(distance, height);
        q->hits[(uint32_t)items[lane]] = (tg__hit){p.triangle[lane], distance};
    }
}

static tg_status answer(const queries *q, size_t count)
{
    g_autofree uint64_t *order = NULL;
    TG_TRY(tg__order_in_space(&order, q->points, count));
#pragma omp parallel for schedule(guided, 4) if (count >= THREADED_POINTS)
    for (size_t first = 0; first < count; first += LANES)
        answer_packet(q, order + first, MIN(LANES, count - first));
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
