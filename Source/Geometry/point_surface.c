#include "Geometry/point_surface.h"

#include "Core/order.h"
#include "Geometry/neighbours.h"

enum {
    LEAST_POINTS = 100,
    MOST_POINTS = 400000, /* as many as a fine CT surface has */
    PILOT_POINTS = 20000,
    MOST_FAN = 12,
    SMOOTHNESS_CLASSES = 16
};
/* Neighbourhoods that are thicker than this share of their radius, as an RMS, are mostly noise. */
static const double MOST_THICKNESS = 0.15;
/* A point is isolated if its neighbourhood is this many times the usual one, or if it lies this
 * share of the neighbourhood's radius off its plane. */
static const double ISOLATED_RADII = 5, ISOLATED_HEIGHT = 0.55;
/* So is a point that lies this share of the radius off, and this many times as far as its
 * neighbours do. At an edge or a bend they lie off too. */
static const double SPIKE_HEIGHT = 0.2, SPIKE_THICKNESSES = 6;
/* And one that lies this share of the radius from their centre: on a straight border it is 0.42. */
static const double ISOLATED_OFFSET = 0.7;
/* A cell with less than this share of the usual number of points holds strays, or a sliver. */
static const double SPARSE_CELL = 0.25;
/* A triangle whose circumradius passes this share of the neighbourhood's radius spans a gap. */
static const double GAP_RADIUS = 0.75;

typedef struct fan {
    uint32_t triangles[MOST_FAN][2];
    uint8_t count;
    bool is_open;
} fan;

typedef struct cloud {
    size_t count;
    float (*points)[3], (*normals)[3];
    float *radii, *thicknesses;
    uint32_t (*neighbours)[TG__NEIGHBOURS];
    fan *fans;
} cloud;

static void cloud_clear(cloud *c)
{
    g_free(c->points);
    g_free(c->normals);
    g_free(c->radii);
    g_free(c->thicknesses);
    g_free(c->neighbours);
    g_free(c->fans);
    *c = (cloud){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cloud, cloud_clear)

/* The normal is the strongest direction of the covariance's adjugate. */
static void fit_plane(const cloud *c, size_t i)
{
    tg__vec own = tg__load(c->points[i]), mean = {0}, rows[3] = {0}, arm = {0}, normal = {0};
    for (int n = 0; n < TG__NEIGHBOURS; n++) {
        arm = tg__sub(tg__load(c->points[c->neighbours[i][n]]), own);
        mean = tg__step(mean, arm, 1.0 / TG__NEIGHBOURS);
        for (int axis = 0; axis < 3; axis++)
            rows[axis] = tg__step(rows[axis], arm, arm.at[axis] / TG__NEIGHBOURS);
    }
    tg__vec adjugate[3];
    for (int axis = 0; axis < 3; axis++)
        rows[axis] = tg__step(rows[axis], mean, -mean.at[axis]);
    for (int axis = 0; axis < 3; axis++) {
        adjugate[axis] = tg__cross(rows[(axis + 1) % 3], rows[(axis + 2) % 3]);
        normal = tg__length(adjugate[axis]) > tg__length(normal) ? adjugate[axis] : normal;
    }
    for (int round = 0; round < 3; round++)
        normal = tg__unit(tg__vec_of(tg__dot(adjugate[0], normal), tg__dot(adjugate[1], normal),
                                     tg__dot(adjugate[2], normal)));
    double radius = tg__length(arm), variance = 0;
    for (int axis = 0; axis < 3; axis++)
        variance += normal.at[axis] * tg__dot(rows[axis], normal);
    c->radii[i] = (float)radius;
    c->thicknesses[i] = radius > 0 ? (float)(sqrt(fmax(variance, 0)) / radius) : 1;
    double most_height =
        CLAMP(SPIKE_THICKNESSES * c->thicknesses[i], SPIKE_HEIGHT, ISOLATED_HEIGHT);
    bool is_isolated = fabs(tg__dot(mean, normal)) > most_height * radius ||
                       tg__length(mean) > ISOLATED_OFFSET * radius;
    tg__store(c->normals[i], is_isolated ? (tg__vec){0} : normal);
}

static tg_status fit_planes(cloud *c)
{
    if (c->count < LEAST_POINTS)
        return tg__fail(TG_ERROR_INPUT,
                        "the points make no surface; give at least %d that lie on one, with less "
                        "noise than the part is thick",
                        LEAST_POINTS);
    TG_TRY(tg__find_neighbours(&c->neighbours, c->points, c->count));
    TG_ALLOCATE(c->normals, c->count);
    TG_ALLOCATE(c->radii, c->count);
    TG_ALLOCATE(c->thicknesses, c->count);
#pragma omp parallel for
    for (size_t i = 0; i < c->count; i++)
        fit_plane(c, i);
    return TG_OK;
}

static tg_status take_some(cloud *c, float (*points)[3], size_t count, size_t most)
{
    c->count = MIN(count, most);
    TG_ALLOCATE(c->points, c->count);
    tg__random random = tg__random_stream(0, 0);
    for (size_t i = 0; i < c->count; i++) {
        tg__stretch own = tg__share_of(count, i, c->count);
        memcpy(c->points[i], points[own.from + tg__random_below(&random, own.to - own.from)],
               sizeof *points);
    }
    return TG_OK;
}

typedef struct cell {
    uint64_t key;
    float first[3], sum[3], count; /* the sum is of offsets from the first, for precision */
} cell;

/* The mean of the points in each cube of `side_mm`. Cells are kept in a table with open addressing;
 * once that is nearly full, only far more strays than surface can have filled it. */
static tg_status average_cells(cloud *c, float (*points)[3], size_t count, double side_mm)
{
    size_t room = 1, used = 0;
    while (room < 2 * MIN(count, 2 * (size_t)MOST_POINTS))
        room *= 2;
    g_autofree cell *cells = NULL;
    g_autofree float *counts = NULL;
    TG_ALLOCATE_ZEROS(cells, room);
    for (size_t i = 0; i < count; i++) {
        tg__random hash = {0};
        for (int axis = 0; axis < 3; axis++)
            hash.state = hash.state << 21 ^ ((int64_t)floor(points[i][axis] / side_mm) & 0x1fffff);
        uint64_t key = hash.state;
        size_t place = tg__random_bits(&hash) & (room - 1);
        while (cells[place].count > 0 && cells[place].key != key)
            place = (place + 1) & (room - 1);
        cell *own = &cells[place];
        if (own->count == 0 && ++used > room - room / 8)
            return average_cells(c, points, count, 1.5 * side_mm);
        own->key = key;
        for (int axis = 0; axis < 3; axis++) {
            own->first[axis] = own->count > 0 ? own->first[axis] : points[i][axis];
            own->sum[axis] += points[i][axis] - own->first[axis];
        }
        own->count++;
    }
    TG_ALLOCATE(counts, room);
    TG_ALLOCATE(c->points, used);
    for (size_t place = 0; place < room; place++)
        counts[place] = cells[place].count;
    double least = SPARSE_CELL * tg__quantile(counts, counts, room, 0.25);
    for (const cell *own = cells; own < cells + room; own++)
        if (own->count > least)
            tg__store(c->points[c->count++],
                      tg__step(tg__load(own->first), tg__load(own->sum), 1 / own->count));
    return TG_OK;
}

/* Of the points, if they were spread evenly over their surface. */
static double spacing_mm(const cloud *c)
{
    return tg__quantile(c->radii, NULL, c->count, 0.5) * sqrt(G_PI / TG__NEIGHBOURS);
}

static tg_status thin_out(cloud *c, float (*points)[3], size_t count)
{
    bool is_dense = count > MOST_POINTS;
    TG_TRY(take_some(c, points, count, is_dense ? PILOT_POINTS : count));
    TG_TRY(fit_planes(c));
    /* A surface crosses about 1.5 cells for each cell's area that it has. */
    double side_mm = spacing_mm(c) * (is_dense ? sqrt(1.5 * PILOT_POINTS / MOST_POINTS) : 1.5);
    for (; is_dense || tg__quantile(c->thicknesses, NULL, c->count, 0.25) > MOST_THICKNESS;
         is_dense = false) {
        cloud_clear(c);
        TG_TRY(average_cells(c, points, count, side_mm = fmax(side_mm, 1e-6)));
        TG_TRY(fit_planes(c));
        side_mm = 1.5 * fmax(side_mm, spacing_mm(c));
    }
    double widest = ISOLATED_RADII * tg__quantile(c->radii, NULL, c->count, 0.5);
    for (size_t i = 0; i < c->count; i++)
        if (c->radii[i] > widest)
            tg__store(c->normals[i], (tg__vec){0});
    return TG_OK;
}

static bool is_isolated(const cloud *c, size_t i)
{
    return c->normals[i][0] == 0 && c->normals[i][1] == 0 && c->normals[i][2] == 0;
}

/* Clips a square about the point to its Voronoi cell. Each corner between two neighbours' sides is
 * the circumcentre of a triangle. */
static void find_fan(const cloud *c, size_t i)
{
    typedef struct corner {
        double x, y;
        uint32_t neighbour; /* whose side starts here */
    } corner;
    double r = c->radii[i];
    corner cells[2][TG__NEIGHBOURS + 5] = {{{r, r, TG__NO_VERTEX},
                                            {-r, r, TG__NO_VERTEX},
                                            {-r, -r, TG__NO_VERTEX},
                                            {r, -r, TG__NO_VERTEX}}},
                                     *now = cells[0];
    tg__vec normal = tg__load(c->normals[i]), u = tg__perpendicular(normal),
            v = tg__cross(normal, u);
    int count = 4;
    for (int n = 0; n < TG__NEIGHBOURS; n++) {
        uint32_t other = c->neighbours[i][n];
        tg__vec arm = tg__sub(tg__load(c->points[other]), tg__load(c->points[i]));
        double x = tg__dot(arm, u), y = tg__dot(arm, v), half = tg__dot(arm, arm) / 2;
        if (is_isolated(c, other) || half == 0)
            continue;
        corner *next = cells[now == cells[0]];
        int kept = 0;
        for (int k = 0; k < count && kept < TG__NEIGHBOURS + 3; k++) {
            corner a = now[k], b = now[(k + 1) % count];
            double past_a = a.x * x + a.y * y - half, past_b = b.x * x + b.y * y - half;
            if (past_a <= 0)
                next[kept++] = a;
            if ((past_a <= 0) == (past_b <= 0))
                continue;
            double share = past_a / (past_a - past_b);
            next[kept++] = (corner){a.x + share * (b.x - a.x), a.y + share * (b.y - a.y),
                                    past_a <= 0 ? other : a.neighbour};
        }
        now = next;
        count = kept;
    }
    fan *own = &c->fans[i];
    for (int k = 0; k < count; k++) {
        uint32_t a = now[(k + count - 1) % count].neighbour, b = now[k].neighbour;
        if (a == TG__NO_VERTEX || b == TG__NO_VERTEX || hypot(now[k].x, now[k].y) > GAP_RADIUS * r)
            own->is_open = true;
        else if (own->count < MOST_FAN)
            memcpy(own->triangles[own->count++], (uint32_t[]){a, b}, sizeof *own->triangles);
    }
}

/* Spreads from `first` over its piece, always along the link whose planes agree best. Then turns
 * the piece so that it bulges outwards. */
static void orient_piece(const cloud *c, bool *is_done, GArray *links[], uint32_t first)
{
    g_autoptr(GArray) piece = g_array_new(false, false, sizeof first);
    tg__vec centre = {0}, normals = {0};
    double bulge = 0;
    g_array_append_vals(links[0], (uint32_t[]){first, first}, 1);
    for (int rank = 0; rank < SMOOTHNESS_CLASSES;) {
        if (!links[rank]->len) {
            rank++;
            continue;
        }
        const uint32_t *link = (uint32_t *)links[rank]->data + 2 * --links[rank]->len;
        uint32_t i = link[1];
        if (is_done[i])
            continue;
        is_done[i] = true;
        tg__vec normal = tg__load(c->normals[i]), point = tg__load(c->points[i]);
        normal = tg__scale(normal, tg__dot(normal, tg__load(c->normals[link[0]])) < 0 ? -1 : 1);
        tg__store(c->normals[i], normal);
        g_array_append_val(piece, i);
        centre = tg__add(centre, point);
        normals = tg__add(normals, normal);
        bulge += tg__dot(normal, point);
        for (int n = 0; n < TG__NEIGHBOURS / 2; n++) {
            uint32_t other = c->neighbours[i][n];
            if (is_done[other] || is_isolated(c, other))
                continue;
            /* A link across a thin wall joins parallel planes, but does not lie in them. */
            double tilt =
                fabs(tg__dot(tg__unit(tg__sub(tg__load(c->points[other]), point)), normal));
            double bend = 1 - fabs(tg__dot(normal, tg__load(c->normals[other])));
            double doubt = sqrt(fmax(bend, 0)) + tilt + c->thicknesses[other];
            int own = (int)fmin(doubt * SMOOTHNESS_CLASSES / 1.5, SMOOTHNESS_CLASSES - 1);
            g_array_append_vals(links[own], (uint32_t[]){i, other}, 1);
            rank = MIN(rank, own);
        }
    }
    for (guint n = 0; bulge * piece->len < tg__dot(normals, centre) && n < piece->len; n++) {
        float *normal = c->normals[g_array_index(piece, uint32_t, n)];
        tg__store(normal, tg__scale(tg__load(normal), -1));
    }
}

static tg_status orient(const cloud *c)
{
    g_autofree bool *is_done = NULL;
    TG_ALLOCATE_ZEROS(is_done, c->count);
    GArray *links[SMOOTHNESS_CLASSES];
    for (int rank = 0; rank < SMOOTHNESS_CLASSES; rank++)
        links[rank] = g_array_new(false, false, 2 * sizeof(uint32_t));
    for (uint32_t i = 0; i < c->count; i++)
        if (!is_done[i] && !is_isolated(c, i))
            orient_piece(c, is_done, links, i);
    for (int rank = 0; rank < SMOOTHNESS_CLASSES; rank++)
        g_array_unref(links[rank]);
    return TG_OK;
}

static bool fan_holds(const fan *f, uint32_t a, uint32_t b)
{
    for (int n = 0; n < f->count; n++)
        if ((f->triangles[n][0] == a && f->triangles[n][1] == b) ||
            (f->triangles[n][0] == b && f->triangles[n][1] == a))
            return true;
    return false;
}

tg_status tg__surface_of_points(tg_mesh **out, bool **on_border, float (*points)[3], size_t count)
{
    *out = NULL;
    g_auto(cloud) c = {0};
    g_autoptr(tg_mesh) all = NULL;
    g_autofree uint32_t *renumbered = NULL;
    g_autofree bool *keep = NULL;
    TG_TRY(thin_out(&c, points, count));
    TG_TRY(orient(&c));
    TG_ALLOCATE_ZEROS(c.fans, c.count);
    size_t most = 0;
#pragma omp parallel for reduction(+ : most)
    for (size_t i = 0; i < c.count; i++) {
        if (!is_isolated(&c, i))
            find_fan(&c, i);
        most += c.fans[i].count;
    }
    TG_TRY(tg_mesh_new(&all, c.count, most));
    memcpy(all->vertices, c.points, c.count * sizeof *c.points);
    all->triangle_count = 0;
    for (uint32_t i = 0; i < c.count; i++)
        for (int n = 0; n < c.fans[i].count; n++) {
            uint32_t a = c.fans[i].triangles[n][0], b = c.fans[i].triangles[n][1];
            if (!(a < i && fan_holds(&c.fans[a], b, i)) && !(b < i && fan_holds(&c.fans[b], i, a)))
                memcpy(all->triangles[all->triangle_count++], (uint32_t[]){i, a, b},
                       sizeof *all->triangles);
        }
    TG_ALLOCATE(keep, all->triangle_count);
    TG_ALLOCATE(renumbered, c.count);
    TG_ALLOCATE(*on_border, c.count);
    memset(keep, true, all->triangle_count);
    TG_TRY(tg__mesh_subset(out, renumbered, all, keep));
    for (size_t i = 0; i < c.count; i++)
        if (renumbered[i] != TG__NO_VERTEX)
            (*on_border)[renumbered[i]] = c.fans[i].is_open;
    return TG_OK;
}
