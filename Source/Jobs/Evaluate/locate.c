/* Which of the scan's materials the reference means, and where it lies. */
#include "Jobs/Evaluate/evaluation.h"

enum {
    LEAST_SAMPLES = 50000,
    MOST_SAMPLES = 4000000
};
static const double SAMPLE_SPACING_VOXELS = 2;
/* A material that fits this well ends the search; a later one must fit clearly better. */
static const double CERTAIN_FIT = 0.85, CLEARLY_BETTER = 1.1;

typedef struct locating {
    tg_evaluation *e;
    tg_mesh *mesh;
    tg__search *search;
    tg__target *target;
    GArray *boundaries, *tried;
    tg__edge_survey *candidate;
    tg__placement placement;
} locating;

static void locating_clear(locating *l)
{
    tg__edge_survey_free(l->candidate);
    g_clear_pointer(&l->boundaries, g_array_unref);
    g_clear_pointer(&l->tried, g_array_unref);
    tg__target_free(l->target);
    tg__search_free(l->search);
    tg_mesh_free(l->mesh);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(locating, locating_clear)

static tg__source source_of(const tg_evaluation *e, const tg__edge_survey *edges)
{
    return (tg__source){edges->cloud, tg__voxel_size_mm(e->scan->grid)};
}

static tg_status describe_reference(tg_evaluation *e, const tg_mesh *mesh)
{
    g_autoptr(tg__edges) edges = NULL;
    tg_mesh_facts *facts = &e->findings.reference;
    TG_TRY(tg__edges_find(&edges, mesh));
    facts->closed = edges->is_closed;
    facts->area_mm2 = tg__mesh_area(mesh);
    facts->volume_mm3 = facts->closed ? tg__mesh_volume(mesh) : NAN;
    e->findings.reference_triangles = mesh->triangle_count;
    if (!facts->closed)
        TG_ALLOCATE_ZEROS(e->on_open_border, mesh->vertex_count);
    for (size_t edge = 0; !facts->closed && edge < edges->count; edge++)
        if (edges->uses[edge] == 1)
            e->on_open_border[edges->ends[edge][0]] = e->on_open_border[edges->ends[edge][1]] =
                true;
    return TG_OK;
}

/* Levels that differ may still lead to one edge. Choosing among those by their fit would let the
 * reference move the surface. */
static bool was_tried(GArray *tried, const tg__edge_survey *edges)
{
    double margin = 0.15 * (edges->high - edges->low);
    for (guint i = 0; i < tried->len; i++) {
        const tg__boundary *other = &g_array_index(tried, tg__boundary, i);
        if (fabs(other->low - edges->low) < margin && fabs(other->high - edges->high) < margin)
            return true;
    }
    g_array_append_vals(tried, &(tg__boundary){NAN, edges->low, edges->high}, 1);
    return false;
}

static tg_status try_boundary(locating *l, tg__boundary boundary, bool dark)
{
    tg_evaluation *e = l->e;
    g_clear_pointer(&l->candidate, tg__edge_survey_free);
    TG_TRY(tg__survey_edges(&l->candidate, e->scan, boundary, true));
    tg__evaluation_lap(e, "edges");
    if (!l->candidate->cloud->count || was_tried(l->tried, l->candidate))
        return TG_OK;
    if (dark)
        tg__cloud_turn_inside_out(l->candidate->cloud);
    tg__placement placement;
    TG_TRY(tg__place(&placement, l->target, source_of(e, l->candidate), &e->findings.align));
    tg__evaluation_lap(e, "align");
    if (e->edges &&
        placement.fit <= (dark == e->findings.dark ? CLEARLY_BETTER * l->placement.fit : 0.7))
        return TG_OK;
    tg__edge_survey_free(e->edges);
    e->edges = g_steal_pointer(&l->candidate);
    e->findings.dark = dark;
    l->placement = placement;
    return TG_OK;
}

static tg_status choose_material(locating *l)
{
    tg_evaluation *e = l->e;
    const tg_segment_options *options = &e->findings.segment;
    TG_TRY(tg__list_boundaries(&l->boundaries, e->scan, options));
    /* A cavity, such as an airway, is looked for only when nothing bright will do. */
    for (int dark = options->dark; dark < 2 && l->placement.fit < 0.55; dark++) {
        g_array_set_size(l->tried, 0);
        for (guint i = 0; i < l->boundaries->len && l->placement.fit < CERTAIN_FIT; i++)
            TG_TRY(try_boundary(l, g_array_index(l->boundaries, tg__boundary, i), dark));
    }
    return e->edges ? TG_OK : tg__fail_for_no_material(e->scan, options);
}

static tg_status pose_reference(tg_evaluation *e, const tg_mesh *mesh, const tg__pose *pose)
{
    tg_mesh *posed;
    tg_transform to_scan = tg__inverse(pose->to_reference);
    /* A reference far larger than all that was scanned is wrong, and needs no close look. */
    double area_mm2 = MIN(e->findings.reference.area_mm2, 4 * tg__cloud_area(e->edges->cloud));
    double samples = area_mm2 / pow(SAMPLE_SPACING_VOXELS * tg__voxel_size_mm(e->scan->grid), 2);
    g_clear_pointer(&e->reference, tg__surface_free);
    tg__footprint_clear(&e->footprint);
    TG_TRY(tg_mesh_copy(&posed, mesh));
    tg_mesh_transform(posed, &to_scan);
    TG_TRY(
        tg__surface_new(&e->reference, posed, (size_t)CLAMP(samples, LEAST_SAMPLES, MOST_SAMPLES)));
    return tg__footprint_find(&e->footprint, posed, e->reference->samples,
                              e->findings.reference.closed, e->scan,
                              pose->offset_mm + 2 * pose->spread_mm);
}

/* The phantom paper's way: landmarks from the voxels of the first method and of the reference. */
static tg_status align_by_voxels(locating *l)
{
    g_auto(tg__trial) trial = {0};
    g_autofree float(*of_reference)[3] = NULL, (*of_part)[3] = NULL;
    TG_TRY(pose_reference(l->e, l->mesh, &l->placement.pose));
    TG_TRY(tg__trial_segment(&trial, l->e, l->e->findings.options.methods[0], 0));
    const tg__mask *reference = l->e->footprint.inside, *part = trial.segmented->mask;
    if (!reference)
        return tg__fail(TG_ERROR_INPUT,
                        "--align pca needs a closed reference; close it, or use --align auto");
    TG_TRY(tg__mask_centres(&of_reference, reference));
    TG_TRY(tg__mask_centres(&of_part, part));
    return tg__align_by_axes(&l->placement, of_reference, tg__mask_count(reference), of_part,
                             tg__mask_count(part));
}

tg_status tg__evaluation_locate(tg_evaluation *e, tg_mesh *reference)
{
    g_auto(locating) l = {e, reference, .tried = g_array_new(false, false, sizeof(tg__boundary))};
    tg__findings *f = &e->findings;
    TG_TRY(tg__progress("preparing", 0));
    TG_TRY(describe_reference(e, reference));
    TG_TRY(tg__search_new(&l.search, reference));
    TG_TRY(tg__target_new(&l.target, l.search));
    tg__evaluation_lap(e, "reference");
    TG_TRY(tg__scan_new(&e->scan, f->scan, &f->segment));
    tg__evaluation_lap(e, "survey");
    TG_TRY(choose_material(&l));
    tg__scan_drop_overview(e->scan);
    TG_TRY(tg__settle(&l.placement, l.target, source_of(e, e->edges), &f->align));
    if (f->dark && !f->reference.closed && !f->segment.dark) {
        /* An open mesh does not say which side is inside: it was wound the other way. */
        tg__mesh_flip(reference);
        tg__cloud_turn_inside_out(l.target->cloud);
        tg__cloud_turn_inside_out(e->edges->cloud);
        l.placement.pose.offset_mm *= -1;
        f->dark = false;
    }
    tg__source source = source_of(e, e->edges);
    if (f->align.kind == TG_ALIGN_PCA)
        TG_TRY(align_by_voxels(&l));
    TG_TRY(tg__describe_placement(&f->alignment, &l.placement, l.target, source));
    TG_TRY(tg__find_mismatch(&f->alignment, &l.placement, l.target, source));
    e->likeness_mm = tg__likeness_mm(l.target, source.voxel_mm);
    tg__evaluation_lap(e, "align");
    TG_TRY(pose_reference(e, reference, &l.placement.pose));
    tg__evaluation_lap(e, "voxelise");
    return TG_OK;
}
