#include "Geometry/features.h"

#include "Core/order.h"
#include "Core/sets.h"
#include "Geometry/search.h"

/* Separate fits to the pieces of one surface agree within this many tolerances. */
#define SAME_SURFACE 4
/* Places are ordered on a grid of this share of the diagonal, which tessellation does not upset. */
#define ORDER_STEP 0.0037

enum {
    MOST_SPLINE_POINTS = 600,
    MOST_PLACES_TRIED = 48,
    MOST_BORDER_POINTS = 256,
    ARC_STEPS = 72
};

/* Triangles by their face: those of face f are from starts[f] up to starts[f + 1]. */
typedef struct grouping {
    size_t *starts;
    uint32_t *triangles;
} grouping;

static void grouping_clear(grouping *groups)
{
    g_free(groups->starts);
    g_free(groups->triangles);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(grouping, grouping_clear)

static tg_status group(grouping *out, const uint32_t *of_triangle, size_t triangles, size_t faces)
{
    TG_ALLOCATE_ZEROS(out->starts, faces + 2);
    for (size_t t = 0; t < triangles; t++)
        if (of_triangle[t] != TG__NO_FACE)
            out->starts[of_triangle[t] + 2]++;
    for (size_t f = 2; f < faces + 2; f++)
        out->starts[f] += out->starts[f - 1];
    TG_ALLOCATE(out->triangles, out->starts[faces + 1]);
    for (size_t t = 0; t < triangles; t++)
        if (of_triangle[t] != TG__NO_FACE)
            out->triangles[out->starts[of_triangle[t] + 1]++] = (uint32_t)t;
    return TG_OK;
}

/* Some CAD programs write every face as a spline. */
static bool spline_is_primitive(tg__primitive *out, const tg_mesh *mesh, const uint32_t *triangles,
                                size_t count, double tolerance_mm)
{
    static const tg_fit_kind KINDS[] = {TG_FIT_PLANE, TG_FIT_CYLINDER, TG_FIT_CONE, TG_FIT_SPHERE};
    const size_t least_for_a_curve = 6;
    tg__vec points[MOST_SPLINE_POINTS], normals[MOST_SPLINE_POINTS / 3];
    size_t taken = MIN(count, G_N_ELEMENTS(normals));
    for (size_t i = 0; i < taken; i++) {
        size_t t = triangles[i * count / taken];
        normals[i] = tg__unit(tg__area_normal(mesh, t));
        for (int corner = 0; corner < 3; corner++)
            points[3 * i + corner] = tg__corner(mesh, t, corner);
    }
    for (size_t k = 0; k < (count < least_for_a_curve ? count > 0 : G_N_ELEMENTS(KINDS)); k++)
        if (tg__shape_through(out, KINDS[k], (tg__fit_points){3 * taken, points, NULL}, normals,
                              taken) <= tolerance_mm)
            return true;
    return false;
}

/* Each triangle takes the face of the file's triangle that lies under it. */
static tg_status adopt_faces(uint32_t *of_triangle, GArray *shapes, const tg__adjacency *a,
                             const tg__faces *faces)
{
    const uint32_t *face_of = (const uint32_t *)faces->of_triangle->data;
    g_auto(grouping) groups = {0};
    g_autofree uint32_t *numbers = NULL;
    TG_TRY(group(&groups, face_of, faces->mesh->triangle_count, faces->each->len));
    TG_ALLOCATE(numbers, faces->each->len);
    for (guint f = 0; f < faces->each->len; f++) {
        tg__face face = g_array_index(faces->each, tg__face, f);
        bool has_shape =
            face.form == TG__FACE_PRIMITIVE ||
            (face.form == TG__FACE_SPLINE &&
             spline_is_primitive(&face.shape, faces->mesh, groups.triangles + groups.starts[f],
                                 groups.starts[f + 1] - groups.starts[f], a->tolerance_mm));
        numbers[f] = has_shape ? shapes->len : TG__NO_FACE;
        if (has_shape)
            g_array_append_val(shapes, face.shape);
    }
    size_t count = a->mesh->triangle_count;
    g_autofree float(*centres)[3] = NULL;
    g_autofree tg__hit *hits = NULL;
    g_autoptr(tg__search) search = NULL;
    TG_ALLOCATE(centres, count);
    TG_ALLOCATE(hits, count);
    for (size_t t = 0; t < count; t++)
        tg__store(centres[t], tg__triangle_centre(a->mesh, t));
    TG_TRY(tg__search_new(&search, faces->mesh));
    TG_TRY(tg__search_closest(hits, search, centres, a->normals, count, INFINITY));
    for (size_t t = 0; t < count; t++)
        of_triangle[t] =
            hits[t].triangle == TG__NO_TRIANGLE ? TG__NO_FACE : numbers[face_of[hits[t].triangle]];
    return TG_OK;
}

/* A file of planes alone may be a mesh that was saved as CAD. */
static bool has_curved_face(const tg__faces *faces)
{
    for (guint f = 0; faces && f < faces->each->len; f++) {
        const tg__face *face = &g_array_index(faces->each, tg__face, f);
        if (face->form != TG__FACE_PRIMITIVE || face->shape.kind != TG_FIT_PLANE)
            return true;
    }
    return false;
}

/* Sets the shape's spelling and point, the sense, the area and the length. */
static tg__feature outline(tg__primitive shape, const tg__adjacency *a, const uint32_t *triangles,
                           size_t count)
{
    tg__feature out = {.shape = tg__primitive_canonical(shape)};
    tg__vec centre = {0}, normal;
    double outward = 0, low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        size_t t = triangles[i];
        tg__vec at = tg__triangle_centre(a->mesh, t);
        tg__primitive_distance(&normal, &out.shape, at);
        outward += a->areas[t] * tg__dot(normal, tg__load(a->normals[t]));
        centre = tg__step(centre, at, a->areas[t]);
        out.area_mm2 += a->areas[t];
        for (int corner = 0; corner < 3; corner++) {
            double height = tg__dot(tg__corner(a->mesh, t, corner), out.shape.direction);
            low = MIN(low, height);
            high = MAX(high, height);
        }
    }
    if (!(out.area_mm2 > 0))
        return out;
    out.place = centre = tg__scale(centre, 1 / out.area_mm2);
    if (tg__has_axis(&shape)) {
        out.length_mm = high - low;
        centre = tg__scale(out.shape.direction, (low + high) / 2);
    }
    out.shape = tg__primitive_centred(out.shape, centre);
    if (shape.kind == TG_FIT_PLANE && outward < 0)
        out.shape.direction = tg__sub((tg__vec){0}, out.shape.direction);
    out.is_hollow = shape.kind != TG_FIT_PLANE && outward < 0;
    return out;
}

static bool on_one_surface(const tg__feature *a, const tg__feature *b, double tolerance_mm)
{
    if (a->shape.kind != b->shape.kind || a->is_hollow != b->is_hollow || !(a->area_mm2 > 0) ||
        !(b->area_mm2 > 0))
        return false;
    const tg__feature *small = a->area_mm2 < b->area_mm2 ? a : b, *large = small == a ? b : a;
    tg__primitive there = tg__primitive_centred(large->shape, small->shape.point);
    double size = MAX(small->length_mm, sqrt(small->area_mm2));
    double turn = a->shape.kind == TG_FIT_SPHERE
                      ? 0
                      : tg__length(tg__cross(there.direction, small->shape.direction));
    double slope = small->shape.slope * tg__dot(there.direction, small->shape.direction);
    return tg__distance(there.point, small->shape.point) +
               fabs(there.radius_mm - small->shape.radius_mm) +
               size * (turn + fabs(atan(there.slope) - atan(slope))) <
           SAME_SURFACE * tolerance_mm;
}

static void join_pieces(uint32_t *parents, const tg__feature *pieces, size_t count,
                        const tg__features *features)
{
    const tg__adjacency *a = &features->adjacency;
    tg__sets_reset(parents, count);
    for (size_t side = 0; side < 3 * a->mesh->triangle_count; side++) {
        uint32_t own = features->of_triangle[side / 3];
        if (own == TG__NO_FACE || tg__side_is_sharp(a, side))
            continue;
        uint32_t other = features->of_triangle[a->across[side] / 3];
        if (other < own && on_one_surface(&pieces[own], &pieces[other], a->tolerance_mm))
            tg__sets_join(parents, own, other);
    }
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; pieces[i].shape.kind != TG_FIT_PLANE && j < i; j++)
            if (tg__distance(pieces[i].shape.point, pieces[j].shape.point) <
                    (pieces[i].length_mm + pieces[j].length_mm) / 2 +
                        SAME_SURFACE * a->tolerance_mm &&
                on_one_surface(&pieces[i], &pieces[j], a->tolerance_mm))
                tg__sets_join(parents, i, j);
}

static tg_status outline_all(tg__feature **out, const tg__features *features, const GArray *shapes)
{
    g_auto(grouping) groups = {0};
    TG_TRY(group(&groups, features->of_triangle, features->adjacency.mesh->triangle_count,
                 shapes->len));
    TG_ALLOCATE(*out, shapes->len);
    for (guint f = 0; f < shapes->len; f++)
        (*out)[f] =
            outline(g_array_index(shapes, tg__primitive, f), &features->adjacency,
                    groups.triangles + groups.starts[f], groups.starts[f + 1] - groups.starts[f]);
    return TG_OK;
}

static void renumber(tg__features *features, const uint32_t *numbers)
{
    for (size_t t = 0; t < features->adjacency.mesh->triangle_count; t++)
        if (features->of_triangle[t] != TG__NO_FACE)
            features->of_triangle[t] = numbers[features->of_triangle[t]];
}

/* The largest piece of each feature gives it its shape, and gets all its triangles. */
static tg_status merge(tg__features *features, const GArray *shapes)
{
    size_t count = shapes->len;
    g_autofree tg__feature *pieces = NULL;
    g_autofree uint32_t *parents = NULL, *largest = NULL;
    TG_TRY(outline_all(&pieces, features, shapes));
    TG_ALLOCATE(parents, count);
    TG_ALLOCATE(largest, count);
    join_pieces(parents, pieces, count, features);
    for (size_t i = 0; i < count; i++) {
        uint32_t root = tg__sets_root(parents, i);
        if (root == i || pieces[i].area_mm2 > pieces[largest[root]].area_mm2)
            largest[root] = i;
    }
    for (size_t i = 0; i < count; i++)
        largest[i] = largest[tg__sets_root(parents, i)];
    renumber(features, largest);
    return TG_OK;
}

/* By kind, then by height, y and x, then by size. */
static tg_status put_in_order(tg__features *features, const GArray *shapes)
{
    g_autofree tg__feature *found = NULL;
    g_autofree uint64_t *order = NULL;
    g_autofree uint32_t *numbers = NULL;
    TG_TRY(outline_all(&found, features, shapes));
    TG_ALLOCATE(order, shapes->len);
    TG_ALLOCATE(numbers, shapes->len);
    for (guint f = 0; f < shapes->len; f++)
        if (found[f].area_mm2 > 0)
            order[features->count++] = f;
    double step = ORDER_STEP * features->adjacency.diagonal_mm;
    for (int key = 0; key < 5; key++) {
        for (size_t i = 0; i < features->count; i++) {
            const tg__primitive *shape = &found[(uint32_t)order[i]].shape;
            double keys[] = {shape->radius_mm, rint(shape->point.x / step),
                             rint(shape->point.y / step), rint(shape->point.z / step), shape->kind};
            order[i] = tg__keyed(tg__float_key((float)keys[key] + 0.0F), (uint32_t)order[i]);
        }
        TG_TRY(tg__sort_keyed(order, features->count));
    }
    TG_ALLOCATE(features->each, features->count);
    int of_kind[TG_FIT_CONE + 1] = {0};
    for (size_t i = 0; i < features->count; i++) {
        tg__feature *feature = &features->each[i];
        *feature = found[(uint32_t)order[i]];
        g_snprintf(feature->id, sizeof feature->id, "%s%d", tg_fit_kind_name(feature->shape.kind),
                   ++of_kind[feature->shape.kind]);
    }
    memset(numbers, 0xff, shapes->len * sizeof *numbers);
    for (size_t i = 0; i < features->count; i++)
        numbers[(uint32_t)order[i]] = i;
    renumber(features, numbers);
    return TG_OK;
}

static double distance_to_edge(tg__vec at, const tg_mesh *mesh, const uint32_t ends[2])
{
    tg__vec from = tg__load(mesh->vertices[ends[0]]),
            along = tg__sub(tg__load(mesh->vertices[ends[1]]), from);
    double share = tg__dot(tg__sub(at, from), along) / tg__dot(along, along);
    return tg__distance(at, tg__step(from, along, fmin(fmax(share, 0), 1)));
}

double tg__feature_clearance(const tg__feature *feature, tg__vec at)
{
    double least = INFINITY;
    for (size_t e = 0; e < feature->edge_count; e++)
        least = fmin(least, distance_to_edge(at, &feature->mesh, feature->edges[e]));
    return least;
}

/* The point farthest from the sharp edges, of two in each of some triangles spread over the area.
 */
static tg__vec find_place(const tg__feature *f)
{
    tg__vec best = tg__triangle_centre(&f->mesh, 0);
    double clearest = -INFINITY, share = f->area_mm2 / MOST_PLACES_TRIED, owed = share;
    size_t stride = f->edge_count / MOST_BORDER_POINTS + 1;
    for (size_t t = 0; t < f->mesh.triangle_count; t++) {
        if ((owed += tg__length(tg__area_normal(&f->mesh, t))) < share)
            continue;
        owed = 0;
        tg__vec centre = tg__triangle_centre(&f->mesh, t);
        tg__vec nearest = tg__closest_on_triangle(NULL, &f->mesh, t, f->place);
        tg__vec tried[] = {centre, tg__step(nearest, tg__sub(centre, nearest), 0.1)};
        for (int k = 0; k < 2; k++) {
            double clear = sqrt(f->area_mm2);
            for (size_t e = 0; e < f->edge_count; e += stride)
                clear = MIN(clear, distance_to_edge(tried[k], &f->mesh, f->edges[e]));
            clear -= 0.05 * tg__distance(tried[k], f->place);
            if (clear > clearest) {
                clearest = clear;
                best = tried[k];
            }
        }
    }
    return tg__primitive_project(&f->shape, best);
}

static double find_arc(const tg__feature *f)
{
    bool is_covered[ARC_STEPS] = {0};
    tg__vec u = tg__perpendicular(f->shape.direction), v = tg__cross(f->shape.direction, u);
    for (size_t t = 0; t < f->mesh.triangle_count; t++) {
        double steps[3], low = 0, high = 0;
        tg__vec centre = tg__triangle_centre(&f->mesh, t);
        for (int corner = 0; corner < 3; corner++) {
            tg__vec at = tg__step(tg__corner(&f->mesh, t, corner),
                                  tg__sub(centre, tg__corner(&f->mesh, t, corner)), 1e-3);
            tg__vec arm = tg__sub(at, f->shape.point);
            steps[corner] = atan2(tg__dot(arm, v), tg__dot(arm, u)) * ARC_STEPS / (2 * G_PI);
            low = MIN(low, remainder(steps[corner] - steps[0], ARC_STEPS));
            high = MAX(high, remainder(steps[corner] - steps[0], ARC_STEPS));
        }
        for (long k = lround(steps[0] + low - 0.02); k < lround(steps[0] + high + 0.02); k++)
            is_covered[(k + 2 * ARC_STEPS) % ARC_STEPS] = true;
    }
    int covered = 0;
    for (int k = 0; k < ARC_STEPS; k++)
        covered += is_covered[k];
    return 360.0 * covered / ARC_STEPS;
}

bool tg__side_is_edge(const tg__features *features, size_t side)
{
    const double cosine_of_10_degrees = 0.985;
    const tg__adjacency *a = &features->adjacency;
    uint32_t other = a->across[side];
    if (other == TG__NO_FACE)
        return true;
    uint32_t both[] = {features->of_triangle[side / 3], features->of_triangle[other / 3]};
    if (both[0] == both[1])
        return both[0] == TG__NO_FEATURE && tg__side_is_sharp(a, side);
    tg__vec normals[] = {tg__load(a->normals[side / 3]), tg__load(a->normals[other / 3])};
    for (int k = 0; k < 2; k++) {
        if (both[k] == TG__NO_FEATURE)
            continue;
        const tg__feature *f = &features->each[both[k]];
        tg__primitive_distance(&normals[k], &f->shape, tg__side_start(a->mesh, side));
        normals[k] = tg__scale(normals[k], f->is_hollow ? -1 : 1);
    }
    return tg__dot(normals[0], normals[1]) < cosine_of_10_degrees;
}

static tg_status collect_surfaces(tg__features *features)
{
    const tg_mesh *mesh = features->adjacency.mesh;
    g_auto(grouping) groups = {0};
    TG_TRY(group(&groups, features->of_triangle, mesh->triangle_count, features->count));
    size_t total = groups.starts[features->count], edges = 0;
    for (size_t i = 0; i < 3 * total; i++)
        edges += tg__side_is_edge(features, 3 * (size_t)groups.triangles[i / 3] + i % 3);
    TG_ALLOCATE(features->triangles, total);
    TG_ALLOCATE(features->edges, edges);
    edges = 0;
    for (size_t f = 0; f < features->count; f++) {
        tg__feature *feature = &features->each[f];
        feature->mesh = (tg_mesh){mesh->vertex_count, groups.starts[f + 1] - groups.starts[f],
                                  mesh->vertices, features->triangles + groups.starts[f]};
        feature->edges = features->edges + edges;
        for (size_t i = groups.starts[f]; i < groups.starts[f + 1]; i++) {
            size_t t = groups.triangles[i];
            memcpy(features->triangles[i], mesh->triangles[t], sizeof *mesh->triangles);
            for (int k = 0; k < 3; k++)
                if (tg__side_is_edge(features, 3 * t + k))
                    memcpy(feature->edges[feature->edge_count++],
                           (uint32_t[]){mesh->triangles[t][k], mesh->triangles[t][(k + 1) % 3]},
                           sizeof *feature->edges);
        }
        edges += feature->edge_count;
        feature->place = find_place(feature);
        feature->arc_degrees = tg__has_axis(&feature->shape) ? find_arc(feature) : 0;
    }
    return TG_OK;
}

tg_status tg__features_find(tg__features **out, const tg_mesh *mesh, const tg__faces *faces)
{
    *out = NULL;
    g_autoptr(tg__features) features = g_new0(tg__features, 1);
    g_autoptr(GArray) shapes = g_array_new(false, false, sizeof(tg__primitive));
    TG_TRY(tg__adjacency_find(&features->adjacency, mesh));
    TG_ALLOCATE(features->of_triangle, mesh->triangle_count);
    TG_TRY(has_curved_face(faces)
               ? adopt_faces(features->of_triangle, shapes, &features->adjacency, faces)
               : tg__faces_recognise(features->of_triangle, shapes, &features->adjacency));
    if (!shapes->len) {
        *out = g_steal_pointer(&features);
        return TG_OK;
    }
    TG_TRY(merge(features, shapes));
    TG_TRY(put_in_order(features, shapes));
    TG_TRY(collect_surfaces(features));
    *out = g_steal_pointer(&features);
    return TG_OK;
}

void tg__features_free(tg__features *features)
{
    if (!features)
        return;
    tg__adjacency_clear(&features->adjacency);
    g_free(features->each);
    g_free(features->of_triangle);
    g_free(features->triangles);
    g_free(features->edges);
    g_free(features);
}
