#include "Geometry/contacts.h"

#include "Geometry/search_tree.h"

#include <float.h>

enum {
    MOST_CLIPPED = 12,        /* corners of a triangle after three cuts, with room for rounding */
    MOST_CONTACTS = 50000000, /* 600 MB */
    FEW_SEGMENTS = 8,         /* more are first halved by position, which keeps pieces compact */
    MOST_HALVINGS = 24        /* segments that meet in a point cannot be parted by position */
};

/* Faces within 2.5 degrees of one another may be one face, drawn twice. */
static const double LEAST_PARALLEL_COSINE = 0.999;

typedef struct triangle {
    tg__vec corners[3], normal;
} triangle;

typedef struct segment {
    tg__vec ends[2];
} segment;

typedef struct plane {
    tg__vec point, normal;
} plane;

static triangle triangle_of(const tg_mesh *mesh, size_t t)
{
    return (triangle){{tg__corner(mesh, t, 0), tg__corner(mesh, t, 1), tg__corner(mesh, t, 2)},
                      tg__unit(tg__area_normal(mesh, t))};
}

static double height(plane base, tg__vec point)
{
    return tg__dot(tg__sub(point, base.point), base.normal);
}

static tg__vec crossing(tg__vec a, double a_height, tg__vec b, double b_height)
{
    return tg__step(a, tg__sub(b, a), a_height / (a_height - b_height));
}

/* Stands on a side of the triangle, `margin` outside it, and faces inwards. */
static plane wall_of(const triangle *own, int side, double margin)
{
    tg__vec along = tg__sub(own->corners[(side + 1) % 3], own->corners[side]);
    tg__vec inwards = tg__unit(tg__cross(own->normal, along));
    return (plane){tg__step(own->corners[side], inwards, -margin), inwards};
}

/* Keeps what lies above the plane. False if nothing is more than `least` above it. */
static bool clip_segment(segment *line, plane base, double least)
{
    double heights[] = {height(base, line->ends[0]), height(base, line->ends[1])};
    if (!(fmax(heights[0], heights[1]) > least))
        return false;
    if (fmin(heights[0], heights[1]) < 0)
        line->ends[heights[1] < 0] = crossing(line->ends[0], heights[0], line->ends[1], heights[1]);
    return true;
}

static bool clip_to_triangle(segment *line, const triangle *own, double margin)
{
    for (int side = 0; side < 3; side++)
        if (!clip_segment(line, wall_of(own, side, margin), 0))
            return false;
    return true;
}

/* Where `other` passes through the plane of `own`, or else the sides of it that lie in the plane.
 */
static int traces(segment out[3], const triangle *own, const triangle *other, double tolerance)
{
    const tg__vec *corners = other->corners;
    double heights[3], lowest = INFINITY, highest = -INFINITY;
    for (int i = 0; i < 3; i++) {
        heights[i] = height((plane){own->corners[0], own->normal}, corners[i]);
        lowest = fmin(lowest, heights[i]);
        highest = fmax(highest, heights[i]);
    }
    int count = 0;
    for (int i = 0, j = 1; i < 3; i++, j = (j + 1) % 3)
        if (fmax(fabs(heights[i]), fabs(heights[j])) <= tolerance)
            out[count++] = (segment){{corners[i], corners[j]}};
    if (count == 1 || !(lowest < 0 && highest > 0))
        return count;
    count = 0;
    for (int i = 0, j = 1; i < 3; i++, j = (j + 1) % 3)
        if ((heights[i] > 0) != (heights[j] > 0))
            out->ends[count++] = crossing(corners[i], heights[i], corners[j], heights[j]);
    return 1;
}

static bool passes_through(const triangle *own, const triangle *other, double tolerance)
{
    segment lines[3];
    for (int count = traces(lines, own, other, tolerance); count-- > 0;)
        if (clip_to_triangle(&lines[count], own, tolerance))
            return true;
    return false;
}

/* Whether all of `other` that lies over `own` is within the tolerance of it. */
static bool lies_on(const triangle *own, const triangle *other, double tolerance)
{
    if (fabs(tg__dot(own->normal, other->normal)) < LEAST_PARALLEL_COSINE)
        return false;
    tg__vec corners[MOST_CLIPPED], kept[MOST_CLIPPED];
    int count = 3;
    memcpy(corners, other->corners, sizeof other->corners);
    for (int side = 0; side < 3; side++) {
        plane wall = wall_of(own, side, 0);
        int left = 0;
        for (int i = 0; i < count && left + 2 <= MOST_CLIPPED; i++) {
            tg__vec a = corners[i], b = corners[(i + 1) % count];
            if (height(wall, a) > 0)
                kept[left++] = a;
            if ((height(wall, a) > 0) != (height(wall, b) > 0))
                kept[left++] = crossing(a, height(wall, a), b, height(wall, b));
        }
        memcpy(corners, kept, (count = left) * sizeof *corners);
    }
    for (int i = 0; i < count; i++)
        if (fabs(height((plane){own->corners[0], own->normal}, corners[i])) > tolerance)
            return false;
    return count > 0;
}

typedef struct walk {
    const tg__search *search;
    const uint32_t *patch_of;
    uint32_t *patch_of_node; /* TG__NO_PATCH where there are several */
    float tolerance;
    GArray *contacts;
} walk;

static uint32_t triangle_in(const tg__search *search, const tg__bounds *leaf, size_t index)
{
    return search->order[leaf->first + index];
}

static void label_nodes(const walk *job)
{
    for (size_t index = 0; index < job->search->nodes; index++) {
        tg__bounds node = tg__node(job->search, index);
        for (size_t i = 0; i < node.count; i++) {
            uint32_t patch = index < job->search->leaves
                                 ? job->patch_of[triangle_in(job->search, &node, i)]
                                 : job->patch_of_node[node.first + i];
            job->patch_of_node[index] =
                i == 0 || patch == job->patch_of_node[index] ? patch : TG__NO_PATCH;
        }
    }
}

static bool boxes_meet(const tg__bounds *a, const tg__bounds *b, float margin)
{
    bool meet = true;
    for (int axis = 0; axis < 3; axis++)
        meet &= (a->low[axis] - b->high[axis] <= margin) & (b->low[axis] - a->high[axis] <= margin);
    return meet;
}

static void meet_triangles(const walk *job, uint32_t first, uint32_t second)
{
    triangle a = triangle_of(job->search->mesh, first), b = triangle_of(job->search->mesh, second);
    bool is_coplanar = lies_on(&a, &b, job->tolerance);
    if (is_coplanar || passes_through(&a, &b, job->tolerance) ||
        passes_through(&b, &a, job->tolerance))
        g_array_append_vals(
            job->contacts,
            (tg__triangle_contact[]){{first, second, is_coplanar}, {second, first, is_coplanar}},
            2);
}

/* A long triangle's box says little of where it is. */
static bool plane_meets(const tg_mesh *mesh, size_t t, const tg__bounds *box, double margin)
{
    tg__vec normal = tg__area_normal(mesh, t), corner = tg__corner(mesh, t, 0);
    double centre = 0, reach = 0;
    for (int axis = 0; axis < 3; axis++) {
        double low = box->low[axis], high = box->high[axis];
        centre += normal.at[axis] * ((low + high) / 2 - corner.at[axis]);
        reach += fabs(normal.at[axis]) * ((high - low) / 2 + margin);
    }
    return fabs(centre) <= reach;
}

static size_t boxes_near(tg__bounds *out, const walk *job, const tg__bounds *leaf,
                         const tg__bounds *other)
{
    size_t count = 0;
    for (size_t i = 0; i < leaf->count; i++) {
        out[count] = tg__triangle_bounds(job->search->mesh, triangle_in(job->search, leaf, i));
        count += job->patch_of[out[count].first] != TG__NO_PATCH &&
                 boxes_meet(&out[count], other, job->tolerance) &&
                 plane_meets(job->search->mesh, out[count].first, other, job->tolerance);
    }
    return count;
}

static void meet_leaves(const walk *job, const tg__bounds *a, const tg__bounds *b)
{
    tg__bounds ones[TG__CHILDREN], others[TG__CHILDREN];
    size_t count = boxes_near(ones, job, a, b),
           other_count = count ? boxes_near(others, job, b, a) : 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = a->first == b->first ? i + 1 : 0; j < other_count; j++)
            if (job->patch_of[ones[i].first] != job->patch_of[others[j].first] &&
                boxes_meet(&ones[i], &others[j], job->tolerance))
                meet_triangles(job, ones[i].first, others[j].first);
}

static void meet_nodes(const walk *job, size_t first, size_t second)
{
    tg__bounds higher = tg__node(job->search, MAX(first, second)),
               lower = tg__node(job->search, MIN(first, second));
    uint32_t patch = job->patch_of_node[first];
    if ((patch != TG__NO_PATCH && patch == job->patch_of_node[second]) ||
        !boxes_meet(&higher, &lower, job->tolerance) || job->contacts->len > MOST_CONTACTS)
        return;
    if (MAX(first, second) < job->search->leaves) {
        meet_leaves(job, &lower, &higher);
        return;
    }
    for (size_t child = higher.first; child < higher.first + higher.count; child++) {
        if (first != second)
            meet_nodes(job, child, MIN(first, second));
        for (size_t other = higher.first; first == second && other <= child; other++)
            meet_nodes(job, child, other);
    }
}

static int compare_contacts(const void *left, const void *right)
{
    const tg__triangle_contact *a = left, *b = right;
    if (a->triangle != b->triangle)
        return a->triangle < b->triangle ? -1 : 1;
    return (a->other > b->other) - (a->other < b->other);
}

tg_status tg__patch_contacts(GArray **out, const tg__search *search, const uint32_t *patch_of,
                             double tolerance_mm)
{
    g_autofree uint32_t *patch_of_node = NULL;
    TG_ALLOCATE(patch_of_node, search->nodes);
    *out = g_array_new(false, false, sizeof(tg__triangle_contact));
    walk job = {search, patch_of, patch_of_node, (float)tolerance_mm, *out};
    label_nodes(&job);
    meet_nodes(&job, search->nodes - 1, search->nodes - 1);
    if ((*out)->len > MOST_CONTACTS)
        return tg__fail(TG_ERROR_INPUT, "its solids cross in too many places; unite them in the "
                                        "program that made them");
    g_array_sort(*out, compare_contacts);
    return TG_OK;
}

typedef struct cutting {
    tg__vec normal;
    double rounding;
    tg__piece_taker take;
    void *payload;
} cutting;

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Across the direction in which the segments' middles spread most, at their median. */
static plane halving_plane(const cutting *job, const segment *lines, size_t count)
{
    tg__vec across = tg__perpendicular(job->normal);
    const tg__vec axes[] = {across, tg__cross(job->normal, across)};
    g_autofree double *places = g_new(double, count);
    plane best = {0};
    double widest = -1;
    for (int axis = 0; axis < 2; axis++) {
        for (size_t i = 0; i < count; i++)
            places[i] = tg__dot(tg__add(lines[i].ends[0], lines[i].ends[1]), axes[axis]) / 2;
        qsort(places, count, sizeof *places, compare_doubles);
        if (places[count - 1] - places[0] > widest) {
            widest = places[count - 1] - places[0];
            best = (plane){tg__scale(axes[axis], places[count / 2]), axes[axis]};
        }
    }
    return best;
}

/* The part above the plane; 0 if it has no corner clearly there. `out` has room for 2 * count. */
static size_t clip_polygon(tg__polygon_corner *out, const tg__polygon_corner *corners, size_t count,
                           plane base, double rounding)
{
    size_t kept = 0, above = 0;
    for (size_t i = 0; i < count; i++) {
        tg__vec a = corners[i].at, b = corners[(i + 1) % count].at;
        double from = height(base, a), to = height(base, b);
        above += from > rounding;
        if (from >= -rounding)
            out[kept++] = corners[i];
        if (fmin(from, to) < -rounding && fmax(from, to) > rounding)
            out[kept++] = (tg__polygon_corner){crossing(a, from, b, to), TG__NO_VERTEX};
    }
    return above && kept >= 3 ? kept : 0;
}

/* A binary space partition. Each segment that is used for a cut is gone from both halves. */
static void cut_polygon(const cutting *job, const tg__polygon_corner *corners, size_t count,
                        const segment *lines, size_t line_count, int halvings)
{
    if (line_count == 0) {
        job->take(corners, count, job->payload);
        return;
    }
    bool halves = line_count > FEW_SEGMENTS && halvings < MOST_HALVINGS;
    size_t longest = 0;
    for (size_t i = 1; !halves && i < line_count; i++)
        if (tg__distance(lines[i].ends[0], lines[i].ends[1]) >
            tg__distance(lines[longest].ends[0], lines[longest].ends[1]))
            longest = i;
    const tg__vec *ends = lines[longest].ends;
    plane knife =
        halves ? halving_plane(job, lines, line_count)
               : (plane){ends[0], tg__unit(tg__cross(job->normal, tg__sub(ends[1], ends[0])))};
    g_autofree tg__polygon_corner *half = g_new(tg__polygon_corner, 2 * count);
    g_autofree segment *rest = g_new(segment, line_count);
    for (int side = 0; side < 2; side++, knife.normal = tg__scale(knife.normal, -1)) {
        size_t half_count = clip_polygon(half, corners, count, knife, job->rounding), left = 0;
        for (size_t i = 0; half_count && i < line_count; i++) {
            rest[left] = lines[i];
            left += (halves || i != longest) && clip_segment(&rest[left], knife, job->rounding);
        }
        if (half_count)
            cut_polygon(job, half, half_count, rest, left,
                        !halves              ? halvings
                        : left == line_count ? halvings + MOST_HALVINGS / 3
                                             : halvings + 1);
    }
}

void tg__cut_at_contacts(const tg_mesh *mesh, const tg__triangle_contact *contacts, size_t count,
                         double rounding_mm, double tolerance_mm, tg__piece_taker take,
                         void *payload)
{
    triangle own = triangle_of(mesh, contacts->triangle);
    g_autofree segment *lines = g_new(segment, 3 * count);
    size_t line_count = 0;
    for (const tg__triangle_contact *contact = contacts; contact < contacts + count; contact++) {
        triangle other = triangle_of(mesh, contact->other);
        segment found[3];
        for (int i = 0; i < 3; i++)
            found[i] = (segment){{other.corners[i], other.corners[(i + 1) % 3]}};
        for (int i = contact->is_coplanar ? 3 : traces(found, &own, &other, tolerance_mm);
             i-- > 0;) {
            const tg__vec *ends = found[i].ends;
            if (clip_to_triangle(&found[i], &own, -rounding_mm) &&
                tg__length(tg__cross(own.normal, tg__sub(ends[1], ends[0]))) > rounding_mm)
                lines[line_count++] = found[i];
        }
    }
    tg__polygon_corner corners[3];
    for (int i = 0; i < 3; i++)
        corners[i] = (tg__polygon_corner){own.corners[i], mesh->triangles[contacts->triangle][i]};
    cut_polygon(&(cutting){own.normal, rounding_mm, take, payload}, corners, 3, lines, line_count,
                0);
}

void tg__triangles_along(GArray *found, const tg__search *search, tg__vec start, tg__vec direction,
                         double length, double margin_mm)
{
    uint32_t waiting[TG__CHILDREN * TG__TREE_DEPTH];
    waiting[0] = (uint32_t)(search->nodes - 1);
    tg__vec per_mm;
    for (int axis = 0; axis < 3; axis++)
        per_mm.at[axis] = direction.at[axis] ? 1 / direction.at[axis] : FLT_MAX;
    for (size_t count = search->nodes > 0; count > 0;) {
        uint32_t index = waiting[--count];
        tg__bounds node = tg__node(search, index);
        double enters = 0, leaves = length;
        for (int axis = 0; axis < 3; axis++) {
            double a = (node.low[axis] - margin_mm - start.at[axis]) * per_mm.at[axis];
            double b = (node.high[axis] + margin_mm - start.at[axis]) * per_mm.at[axis];
            enters = MAX(enters, MIN(a, b));
            leaves = MIN(leaves, MAX(a, b));
        }
        if (enters > leaves)
            continue;
        for (uint32_t child = node.first; child < node.first + node.count; child++)
            if (index < search->leaves)
                g_array_append_val(found, search->order[child]);
            else
                waiting[count++] = child;
    }
}
