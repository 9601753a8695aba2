/* The further copies of the part that a scan holds, each with its own pose and verdict. */
#include "Jobs/Evaluate/dimensions.h"

#include "Core/order.h"

enum {
    MOST_PARTS = 500,
    TESTED_POINTS = 64
};
/* A body is a copy if it has this share of the nominal's area, and this share of itself lies on the
 * nominal: a piece of a broken one will do. */
static const double LEAST_COPY_AREA = 0.25, LEAST_COPY_OVERLAP = 0.6;

/* The surface of the foreign bodies that end within the field, as a holder does not. */
static tg_status loose_bodies(tg_mesh **out, const tg__ct_part *part, const tg__scan *scan,
                              double least_mm2)
{
    g_autoptr(tg__bodies) bodies = NULL;
    g_autoptr(tg__mask) mask = NULL;
    g_autoptr(tg__segmented) loose = NULL;
    double face_mm2 = pow(tg__voxel_size_mm(scan->grid), 2);
    TG_TRY(tg__bodies_find(&bodies, part->foreign));
    tg__bodies_choose_at_border(bodies);
    if (scan->rim)
        tg__bodies_choose_meeting(bodies, scan->rim);
    int64_t largest = tg__mask_count(part->segmented->mask);
    /* A copy may also leave the field. No body has more area than six faces a voxel. */
    for (size_t b = 0; b < bodies->count; b++)
        bodies->chosen[b] = (!bodies->chosen[b] || bodies->voxels[b] < largest) &&
                            6 * face_mm2 * (double)bodies->voxels[b] > least_mm2;
    if (!memchr(bodies->chosen, true, bodies->count))
        return TG_OK;
    TG_TRY(tg__mask_new(&mask, scan->grid));
    tg__bodies_paint(mask, bodies);
    loose = tg__segmented_with_mask(part->segmented, g_steal_pointer(&mask));
    return tg__segmented_surface(out, loose);
}

/* A broken copy's second piece lies on the nominal that its first piece posed. */
static tg_status belongs_to_a_part(bool *belongs, const GArray *parts, const tg_mesh *piece,
                                   const tg__nominal *nominal, double resolution_mm)
{
    *belongs = false;
    for (guint i = 1; i < parts->len && !*belongs; i++) {
        tg_transform to_nominal =
            tg__inverse(g_array_index(parts, tg__part, i).alignment.reference_to_scan);
        float points[TESTED_POINTS][3];
        tg__hit hits[TESTED_POINTS];
        for (size_t n = 0; n < TESTED_POINTS; n++)
            tg__store(
                points[n],
                tg__apply(&to_nominal,
                          tg__load(piece->vertices[n * piece->vertex_count / TESTED_POINTS])));
        TG_TRY(tg__search_closest(hits, nominal->search, points, NULL, TESTED_POINTS,
                                  tg__likeness_mm(nominal->target, resolution_mm)));
        int near = 0;
        for (size_t n = 0; n < TESTED_POINTS; n++)
            near += hits[n].triangle != TG__NO_TRIANGLE;
        *belongs = 2 * near > TESTED_POINTS;
    }
    return TG_OK;
}

typedef struct copying {
    GArray *parts;
    const tg__measurement *first;
    const tg__setup *setup;
    const tg_evaluate_options *options;
    const tg_mesh *rest;
    const uint32_t *piece_of_vertex;
} copying;

static tg_status measure_copy(tg__measurement *m, const tg__setup *setup, const copying *job,
                              const bool *chosen)
{
    const tg__ct_part *first = &job->first->part;
    tg__measurement_clear(m);
    if (!setup->located.ct) {
        TG_TRY(tg__specimen_subset(&m->specimen, job->first->specimen, chosen));
        return tg__measurement_compare(m, setup->placed, job->options, true);
    }
    tg__mask *mask;
    TG_TRY(tg__mask_copy(&mask, first->foreign));
    m->part.segmented = tg__segmented_with_mask(first->segmented, mask);
    TG_TRY(tg__remove_foreign(&m->part.foreign, &m->part.touched, mask, &setup->footprint,
                              setup->located.ct->scan));
    TG_TRY(tg__measurement_look_inside(m, setup, job->options));
    return tg__measurement_finish(m, setup, job->options);
}

static tg_status add_copy(const copying *job, tg__setup *setup, const bool *chosen)
{
    const tg__nominal *nominal = job->setup->placed->nominal;
    g_auto(tg__measurement) m = {0};
    TG_TRY(tg__setup_place(setup, nominal));
    TG_TRY(measure_copy(&m, setup, job, chosen));
    if (job->options->datums) {
        TG_TRY(tg__move_to_datums(setup, &m, job->options));
        TG_TRY(measure_copy(&m, setup, job, chosen));
    }
    return tg__add_part(job->parts, &m, setup, job->options);
}

static tg_status try_piece(const copying *job, uint32_t piece)
{
    const tg__nominal *nominal = job->setup->placed->nominal;
    g_autofree bool *chosen = NULL, *keep = NULL;
    TG_ALLOCATE(chosen, job->rest->vertex_count);
    TG_ALLOCATE(keep, job->rest->triangle_count);
    for (size_t v = 0; v < job->rest->vertex_count; v++)
        chosen[v] = job->piece_of_vertex[v] == piece;
    for (size_t t = 0; t < job->rest->triangle_count; t++)
        keep[t] = chosen[job->rest->triangles[t][0]];
    g_autoptr(tg_mesh) mesh = NULL;
    bool is_taken;
    TG_TRY(tg__mesh_subset(&mesh, NULL, job->rest, keep));
    TG_TRY(belongs_to_a_part(&is_taken, job->parts, mesh, nominal,
                             job->first->specimen->resolution_mm));
    if (is_taken)
        return TG_OK;
    g_auto(tg__setup) setup = {0};
    tg__located *located = &setup.located;
    tg_align_options searching;
    tg_align_options_init(&searching);
    TG_TRY(tg__locate_mesh(located, mesh, nominal, &searching));
    if (located->fit < LEAST_COPY_OVERLAP * MIN(located->area_mm2 / nominal->area_mm2, 1) &&
        located->alignment.mismatch != TG_MISMATCH_MIRRORED)
        return TG_OK;
    located->mesh = g_steal_pointer(&mesh);
    located->ct = job->setup->located.ct;
    tg_status status = add_copy(job, &setup, chosen);
    located->ct = NULL;
    return status;
}

tg_status tg__add_copies(GArray *parts, const tg__measurement *first, const tg__setup *setup,
                         const tg_evaluate_options *options)
{
    const tg__ct *ct = setup->located.ct;
    double least_mm2 = LEAST_COPY_AREA * setup->placed->nominal->area_mm2;
    /* A pose or a seed that the user gave names one part. */
    if (options->align->kind > TG_ALIGN_VTK_ICP || options->segment->seed_count ||
        options->excerpt || !first->specimen)
        return TG_OK;
    g_autoptr(tg_mesh) loose = NULL;
    if (ct && first->result.foreign_volume_mm3 > 0)
        TG_TRY(loose_bodies(&loose, &first->part, ct->scan, least_mm2));
    if (!loose && first->comparison.foreign_mm2 < least_mm2)
        return TG_OK;
    const tg_mesh *rest = loose ? loose : first->specimen->surface->mesh;
    g_autofree uint32_t *piece_of_vertex = NULL;
    g_autofree float *areas = NULL;
    g_autofree uint64_t *order = NULL;
    TG_ALLOCATE(piece_of_vertex, rest->vertex_count);
    size_t count = tg__mesh_pieces(piece_of_vertex, rest);
    TG_ALLOCATE_ZEROS(areas, count);
    TG_ALLOCATE(order, count);
    for (size_t t = 0; t < rest->triangle_count; t++) {
        uint32_t v = rest->triangles[t][0];
        /* The first part's own piece may hold foreign surface too: its table. */
        areas[piece_of_vertex[v]] += loose || first->comparison.is_foreign[v]
                                         ? (float)tg__length(tg__area_normal(rest, t))
                                         : -INFINITY;
    }
    for (size_t piece = 0; piece < count; piece++)
        order[piece] = tg__keyed(tg__float_key(-areas[piece]), piece);
    TG_TRY(tg__sort_keyed(order, count));
    copying job = {parts, first, setup, options, rest, piece_of_vertex};
    for (size_t i = 0; i < count && areas[(uint32_t)order[i]] >= least_mm2; i++) {
        if (parts->len == MOST_PARTS)
            return tg__fail(TG_ERROR_INPUT,
                            "the scan holds more than %d parts; take some at a time with --region",
                            MOST_PARTS);
        TG_TRY(try_piece(&job, (uint32_t)order[i]));
    }
    return TG_OK;
}
