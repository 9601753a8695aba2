#include "Inspection/comparison.h"

#include "Core/order.h"

/* Two points that are each other's nearest lie about equally far from the other surface. This many
 * times as far, plus the resolution, they belong to different faces. */
static const double MUTUAL_RATIO = 1.5;
/* As a cosine: the two faces of a sharp edge are neighbours, the two of a wall are not. */
static const double LEAST_FACING = -0.2;
/* A nominal that moved by fewer voxels than this was made from this scan. */
static const double SAME_FRAME_VOXELS = 0.5;
/* A smaller cavity or island in the nominal is the noise of a segmentation, and no scan could
 * confirm it. */
static const double SPECK_VOXELS = 4;

double tg__measured_area_mm2(const tg__side *side)
{
    return tg__sum(side->deviation.areas_mm2, side->deviation.count);
}

double tg__coverage(const tg__comparison *c)
{
    return c->nominal.due_mm2 > 0 ? fmin(tg__measured_area_mm2(&c->nominal) / c->nominal.due_mm2, 1)
                                  : 0;
}

static tg_status measure_sides(tg__comparison *c, const tg__specimen *specimen,
                               const tg__placed *nominal)
{
    const tg_mesh *part = specimen->surface->mesh;
    tg_mesh drawn = {nominal->samples->count, .vertices = nominal->samples->points};
    c->part = (tg__side){part, specimen->surface->area_mm2, .points = part->vertices};
    c->nominal =
        (tg__side){nominal->surface->samples, nominal->nominal->area_mm2, .points = drawn.vertices};
    TG_TRY(tg__deviation_of_test(&c->part.deviation, specimen->surface, nominal->surface));
    TG_TRY(tg__deviation_of_reference(
        &c->nominal.deviation, &(tg__surface){.samples = &drawn, .areas = nominal->samples->areas},
        specimen->surface));
    c->nominal.due_mm2 = tg__measured_area_mm2(&c->nominal);
    return TG_OK;
}

/* A model that was made from this scan is capped where the scan ends. */
static void exempt_caps(tg__side *side, const tg__specimen *specimen, const tg__placed *nominal)
{
    for (size_t i = 0; i < side->deviation.count; i++) {
        tg__vec place = tg__load(side->points[i]);
        if (fabs(tg__view_overhang(&specimen->view, place) - 0.5) < 0.5 &&
            tg__distance(place, tg__apply(&nominal->to_nominal, place)) <
                SAME_FRAME_VOXELS * specimen->resolution_mm)
            tg__side_exempt(side, i);
    }
}

static void leave_out_hidden(tg__side *side, const tg__view *view)
{
#pragma omp parallel for
    for (size_t i = 0; i < side->deviation.count; i++)
        if (!tg__view_shows(view, tg__load(side->points[i])))
            side->deviation.areas_mm2[i] = 0;
}

/* Where the other surface ends, this one goes on with nothing to be compared to. */
static void leave_out_past_border(tg__side *side, const tg_mesh *other, const bool *on_border)
{
#pragma omp parallel for
    for (size_t i = 0; i < side->deviation.count; i++) {
        const uint32_t *corners = other->triangles[side->deviation.triangles[i]];
        if (!on_border[corners[0]] && !on_border[corners[1]] && !on_border[corners[2]])
            continue;
        double weights[3], inner = 0;
        tg__closest_on_triangle(weights, other, side->deviation.triangles[i],
                                tg__load(side->points[i]));
        for (int corner = 0; corner < 3; corner++)
            inner += on_border[corners[corner]] ? 0 : weights[corner];
        if (inner == 0 && weights[0] * weights[1] * weights[2] == 0)
            side->deviation.areas_mm2[i] = 0;
    }
}

static bool is_mutual(double distance_mm, double way_back_mm, const tg__specimen *specimen)
{
    return fabs(distance_mm) <= MUTUAL_RATIO * fabs(way_back_mm) + specimen->resolution_mm;
}

/* Beside an open scan a face of the nominal may not have been seen at all. It was, if the nearest
 * surface faces the same way and lies about as far from the nominal; or if that surface is the
 * stump of something that is missing. */
static void leave_out_unseen_faces(tg__comparison *c, const tg__specimen *specimen,
                                   const tg__placed *nominal)
{
    tg__deviation *own = &c->nominal.deviation;
    const tg_mesh *part = c->part.mesh;
#pragma omp parallel for
    for (size_t i = 0; i < own->count; i++) {
        double weights[3], there_mm = 0;
        tg__vec place = tg__load(c->nominal.points[i]),
                normal = tg__load(nominal->samples->normals[i]);
        tg__vec way =
            tg__sub(tg__closest_on_triangle(weights, part, own->triangles[i], place), place);
        for (int corner = 0; corner < 3; corner++)
            there_mm += weights[corner] *
                        c->part.deviation.distances_mm[part->triangles[own->triangles[i]][corner]];
        bool is_near = is_mutual(own->distances_mm[i], there_mm, specimen);
        /* Points have no outside of their own, but the nominal's that they lie on. */
        tg__vec facing =
            specimen->is_points
                ? tg__area_normal(
                      nominal->surface->mesh,
                      c->part.deviation.triangles[part->triangles[own->triangles[i]][0]])
                : tg__area_normal(part, own->triangles[i]);
        is_near = is_near && tg__dot(normal, tg__unit(facing)) > LEAST_FACING;
        if (specimen->is_points) {
            /* Between the points nothing was measured but their deviations. */
            own->distances_mm[i] =
                is_near ? (float)there_mm : copysignf(own->distances_mm[i], tg__dot(way, normal));
        }
        bool is_missing = own->distances_mm[i] < 0 && there_mm < -specimen->resolution_mm / 2 &&
                          tg__dot(way, normal) <= 0;
        if (!is_near && !is_missing)
            own->areas_mm2[i] = 0;
    }
}

static bool reaches(const tg__deviation *deviation, double size_mm)
{
    bool found = false;
    for (size_t i = 0; i < deviation->count; i++)
        found |= fabsf(deviation->distances_mm[i]) > size_mm;
    return found;
}

/* Those whose volume lies between the two; a cavity's is negative. */
static tg_status exempt_pieces(tg__side *side, double least_mm3, double most_mm3)
{
    g_autofree uint32_t *piece_of_vertex = NULL;
    g_autofree double *volumes = NULL;
    TG_ALLOCATE(piece_of_vertex, side->mesh->vertex_count);
    TG_ALLOCATE_ZEROS(volumes, tg__mesh_pieces(piece_of_vertex, side->mesh));
    for (size_t t = 0; t < side->mesh->triangle_count; t++)
        volumes[piece_of_vertex[side->mesh->triangles[t][0]]] +=
            tg__dot(tg__area_normal(side->mesh, t),
                    tg__sub(tg__corner(side->mesh, t, 0), tg__load(side->points[0]))) /
            3;
    for (size_t i = 0; i < side->deviation.count; i++)
        if (volumes[piece_of_vertex[i]] > least_mm3 && volumes[piece_of_vertex[i]] < most_mm3)
            tg__side_exempt(side, i);
    return TG_OK;
}

static tg_status exempt_ignored(tg__comparison *c, const tg_mesh *ignored,
                                const tg__placed *nominal, double reach_mm)
{
    g_autoptr(tg_mesh) moved = NULL;
    g_autoptr(tg__search) search = NULL;
    TG_TRY(tg_mesh_copy(&moved, ignored));
    tg_mesh_transform(moved, &nominal->to_specimen);
    TG_TRY(tg__search_new(&search, moved));
    for (int n = 0; n < 2; n++) {
        tg__side *side = n ? &c->nominal : &c->part;
        g_autofree tg__hit *hits = NULL;
        TG_ALLOCATE(hits, side->deviation.count);
        TG_TRY(
            tg__search_closest(hits, search, side->points, NULL, side->deviation.count, INFINITY));
        /* What was printed for it may lie a little off, yet nearer to it than to the nominal. */
        for (size_t i = 0; i < side->deviation.count; i++)
            if (hits[i].distance < reach_mm ||
                (side == &c->part &&
                 hits[i].distance < MIN(side->deviation.distances_mm[i], 3 * reach_mm)))
                tg__side_exempt(side, i);
    }
    return TG_OK;
}

/* A distance to a face that is left out says nothing of the part. */
static void leave_out_unmatched(tg__comparison *c, const bool *was_counted)
{
    tg__deviation *own = &c->nominal.deviation;
#pragma omp parallel for if (own->count > TG__THREADED)
    for (size_t i = 0; i < own->count; i++)
        for (int corner = 0; corner < 3; corner++) {
            uint32_t v = c->part.mesh->triangles[own->triangles[i]][corner];
            if (c->part.deviation.areas_mm2[v] == 0 && was_counted[v])
                own->areas_mm2[i] = 0;
        }
}

tg_status tg__compare(tg__comparison *c, const tg__specimen *specimen, const tg__placed *nominal,
                      tg__scope scope)
{
    *c = (tg__comparison){0};
    TG_TRY(measure_sides(c, specimen, nominal));
    double speck_mm3 = SPECK_VOXELS * pow(specimen->resolution_mm, 3);
    if (!nominal->nominal->on_border && specimen->view.grid &&
        reaches(&c->nominal.deviation, specimen->resolution_mm))
        TG_TRY(exempt_pieces(&c->nominal, -speck_mm3, speck_mm3));
    if (scope.outer && !nominal->nominal->on_border)
        TG_TRY(exempt_pieces(&c->nominal, -INFINITY, 0));
    if (scope.outer && !specimen->on_border)
        TG_TRY(exempt_pieces(&c->part, -INFINITY, 0));
    if (scope.ignored)
        TG_TRY(exempt_ignored(c, scope.ignored, nominal, specimen->resolution_mm));
    const tg__deviation *of_part = &c->part.deviation;
    g_autofree bool *was_counted = NULL;
    TG_ALLOCATE(was_counted, of_part->count);
#pragma omp parallel for if (of_part->count > TG__THREADED)
    for (size_t v = 0; v < of_part->count; v++)
        was_counted[v] = of_part->areas_mm2[v] > 0;
    double counted_mm2 = tg__measured_area_mm2(&c->part);
    const tg__view *view = &specimen->view;
    if (!tg__view_shows_all(view, c->nominal.points, c->nominal.deviation.count)) {
        exempt_caps(&c->nominal, specimen, nominal);
        leave_out_hidden(&c->nominal, view);
    }
    if (!tg__view_shows_all(view, c->part.points, of_part->count))
        leave_out_hidden(&c->part, view);
    if (scope.has_clutter && !scope.excerpt)
        TG_TRY(tg__find_clutter(c, specimen, nominal));
    if (tg__measured_area_mm2(&c->part) < counted_mm2)
        leave_out_unmatched(c, was_counted);
    if (specimen->on_border) {
        leave_out_past_border(&c->nominal, c->part.mesh, specimen->on_border);
        leave_out_unseen_faces(c, specimen, nominal);
    }
    if (nominal->nominal->on_border)
        leave_out_past_border(&c->part, nominal->surface->mesh, nominal->nominal->on_border);
    if (scope.excerpt)
        TG_TRY(tg__find_cuts(c, specimen, nominal));
    if (!specimen->on_border && (!scope.excerpt || scope.outer))
        TG_TRY(tg__leave_out_inside(c, specimen, nominal, scope.outer));
    c->part.due_mm2 = tg__measured_area_mm2(&c->part);
    return TG_OK;
}

void tg__comparison_clear(tg__comparison *c)
{
    for (int n = 0; n < 2; n++) {
        tg__side *side = n ? &c->nominal : &c->part;
        tg__deviation_clear(&side->deviation);
        g_free(side->uncertainty_mm);
    }
    g_free(c->is_foreign);
    g_clear_pointer(&c->cuts, g_array_unref);
    *c = (tg__comparison){0};
}
