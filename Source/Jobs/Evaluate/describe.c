/* The first method's worst patches, voids and walls, and every method's map for the page. */
#include "Jobs/Evaluate/evaluation.h"

#include "Core/order.h"
#include "Morphometry/thickness.h"

enum {
    LISTED_PATCHES = 10,
    PART_MAP_VERTICES = 48000,
    OTHER_MAP_VERTICES = 24000, /* of the reference, and of a later method */
    PLOTTED_SAMPLES = 200000,   /* of a later method: enough for its histogram */
    WALL_PLACES = 9000 /* and those at edges; they put a share of 1% right to an eighth of itself */
};
/* The cosine of 20 degrees. */
static const double SAME_FACING = 0.94;
/* Two copies of one file differ by the rounding of their coordinates. */
static const double LEAST_PATCH_LIMIT_MM = 1e-4;

/* A page's version of one side, keeping the peaks beyond `limit_mm`. */
static tg_status make_map(tg__map *map, const tg__side *side, size_t most_vertices, double limit_mm)
{
    const tg_mesh *samples = side->mesh;
    const tg__deviation *deviation = &side->deviation;
    g_autofree uint32_t *merged_into = NULL;
    g_autofree struct {
        float area, sum, peak, uncertainty;
    } *cells = NULL;
    TG_ALLOCATE(merged_into, samples->vertex_count);
    TG_TRY(tg__mesh_coarsen(&map->mesh, merged_into, samples, side->area_mm2, most_vertices));
    TG_ALLOCATE_ZEROS(cells, map->mesh->vertex_count);
    TG_ALLOCATE(map->deviations_mm, map->mesh->vertex_count);
    for (size_t v = 0; v < deviation->count; v++) {
        float distance = deviation->distances_mm[v], area = deviation->areas_mm2[v];
        if (merged_into[v] == TG__NO_VERTEX || area == 0)
            continue;
        __typeof__(cells) cell = &cells[merged_into[v]];
        cell->area += area;
        cell->sum += area * distance;
        cell->uncertainty += side->uncertainty_mm ? area * side->uncertainty_mm[v] : 0;
        cell->peak = fabsf(distance) > fabsf(cell->peak) ? distance : cell->peak;
    }
    for (size_t v = 0; v < map->mesh->vertex_count; v++)
        map->deviations_mm[v] = cells[v].area == 0                ? NAN
                                : fabsf(cells[v].peak) > limit_mm ? cells[v].peak
                                                                  : cells[v].sum / cells[v].area;
    if (side->uncertainty_mm)
        TG_ALLOCATE(map->uncertainties_mm, map->mesh->vertex_count);
    for (size_t v = 0; side->uncertainty_mm && v < map->mesh->vertex_count; v++)
        map->uncertainties_mm[v] = cells[v].uncertainty / cells[v].area;
    return TG_OK;
}

void tg__map_clear(tg__map *map)
{
    tg_mesh_free(map->mesh);
    g_free(map->deviations_mm);
    g_free(map->uncertainties_mm);
    g_free(map->thicknesses_mm);
    *map = (tg__map){0};
}

static tg__deviation thinned(tg__deviation d)
{
    size_t kept = 0;
    for (size_t i = 0; i < d.count; i += d.count / PLOTTED_SAMPLES + 1, kept++) {
        d.distances_mm[kept] = d.distances_mm[i];
        d.areas_mm2[kept] = d.areas_mm2[i];
    }
    return (tg__deviation){kept, tg__shrunk(d.distances_mm, kept * sizeof(float)),
                           .areas_mm2 = tg__shrunk(d.areas_mm2, kept * sizeof(float))};
}

tg_status tg__describe_later(tg__measurement *m, const tg_evaluate_options *options)
{
    if (!m->specimen)
        return TG_OK;
    tg__comparison *c = &m->comparison;
    g_clear_pointer(&m->specimen->surface->search, tg__search_free);
    g_clear_pointer(&c->part.deviation.triangles, g_free);
    tg__deviation_clear(&c->nominal.deviation);
    TG_TRY(make_map(&m->map, &c->part, OTHER_MAP_VERTICES,
                    fmax(options->tolerance_mm, 2 * m->result.metrics.surface.hausdorff95_mm)));
    if (!(options->save & TG_SAVE_SURFACES)) {
        g_clear_pointer(&m->specimen, tg__specimen_free);
        c->part = (tg__side){.deviation = thinned(c->part.deviation)};
    }
    return TG_OK;
}

/* Neighbours on the map that face the same way share one measurement, at the first of them. */
static tg_status map_thickness(tg__map *map, float (*normals)[3], const tg__search *surface)
{
    size_t count = map->mesh->vertex_count, measured = 0;
    g_autoptr(tg_mesh) coarse = NULL;
    g_autofree uint32_t *place_of = NULL, *first_of_group = NULL;
    g_autofree float(*places)[3] = NULL, *found = NULL;
    TG_ALLOCATE(place_of, count);
    TG_ALLOCATE(places, count);
    TG_ALLOCATE(found, count);
    TG_ALLOCATE(map->thicknesses_mm, count);
    TG_TRY(tg__mesh_coarsen(&coarse, place_of, map->mesh, tg__mesh_area(map->mesh), WALL_PLACES));
    TG_ALLOCATE(first_of_group, coarse->vertex_count);
    for (size_t v = count; v-- > 0;)
        if (place_of[v] != TG__NO_VERTEX)
            first_of_group[place_of[v]] = v;
    for (size_t v = 0; v < count; v++) {
        size_t first = place_of[v] == TG__NO_VERTEX ? v : first_of_group[place_of[v]];
        bool shares =
            first != v && tg__dot(tg__load(normals[first]), tg__load(normals[v])) > SAME_FACING;
        if (!shares)
            memcpy(places[measured++], map->mesh->vertices[v], sizeof *places);
        place_of[v] = shares ? place_of[first] : measured - 1;
    }
    TG_TRY(tg__thickness_of_walls(found, places, measured, surface));
    for (size_t v = 0; v < count; v++)
        map->thicknesses_mm[v] = found[place_of[v]];
    return TG_OK;
}

/* The spread is filled in up to `high`, or with 0 over a range of its own. Unmeasured places count
 * only on the reference, whose walls are known regardless. */
static tg_status measure_walls(tg__walls *walls, tg__map *map, const tg__search *surface,
                               bool everywhere, double high)
{
    size_t count = map->mesh->vertex_count;
    g_autofree float *areas = NULL, (*normals)[3] = NULL;
    TG_ALLOCATE(areas, count);
    TG_ALLOCATE(normals, count);
    tg__vertex_measures(areas, normals, map->mesh);
    TG_TRY(map_thickness(map, normals, surface));
    for (size_t v = 0; v < count; v++) {
        map->thicknesses_mm[v] =
            everywhere || !isnan(map->deviations_mm[v]) ? map->thicknesses_mm[v] : NAN;
        areas[v] = isnan(map->thicknesses_mm[v]) ? 0 : areas[v];
    }
    double found[4];
    tg__quantiles(found, map->thicknesses_mm, areas, count, (double[]){0.01, 0.05, 0.5, 0.95}, 4);
    *walls = (tg__walls){found[0], found[1], found[2], found[3],
                         .spread.high = high > 0 ? high : 1.5 * found[3]};
    tg__area_histogram(walls->spread.shares, TG__PLOT_BINS, 0, walls->spread.high,
                       map->thicknesses_mm, areas, count);
    return TG_OK;
}

static tg_status find_flaws(tg__findings *f, const tg__measurement *m, const tg__placed *placed)
{
    if (f->reference.closed)
        TG_TRY(tg__find_voids(&f->reference_voids, placed->surface->mesh));
    if (!m->specimen) {
        f->patches = g_array_new(false, false, sizeof(tg__patch));
        return TG_OK;
    }
    TG_TRY(tg__find_patches(&f->patches, &m->comparison, f->patch_limit_mm, 0,
                            m->specimen->least_patch_mm2, LISTED_PATCHES));
    if (m->specimen->on_border)
        return TG_OK;
    TG_TRY(tg__find_voids(&f->voids, m->specimen->surface->mesh));
    if (f->porosity)
        tg__add_pores_to_voids(f->voids, f->porosity);
    return TG_OK;
}

static tg_status describe_aspect(size_t aspect, void *payload)
{
    tg_evaluation *e = payload;
    const tg__measurement *m = &e->measurements[0];
    double limit_mm = e->findings.patch_limit_mm;
    if (aspect == 1)
        return find_flaws(&e->findings, m, e->setup.placed);
    if (aspect == 2)
        return make_map(&e->reference_map,
                        m->specimen ? &m->comparison.nominal
                                    : &(tg__side){e->setup.placed->surface->samples,
                                                  .area_mm2 = e->nominal->area_mm2},
                        OTHER_MAP_VERTICES, limit_mm);
    return m->specimen
               ? make_map(&e->measurements[0].map, &m->comparison.part, PART_MAP_VERTICES, limit_mm)
               : TG_OK;
}

tg_status tg__describe_first(tg_evaluation *e)
{
    tg__findings *f = &e->findings;
    const tg__specimen *specimen = e->measurements[0].specimen;
    f->patch_limit_mm = !isnan(f->options.tolerance_mm)
                            ? f->options.tolerance_mm
                            : fmax(f->methods[0].metrics.surface.hausdorff95_mm, 0) +
                                  fmax(f->verdict.uncertainty_mm, LEAST_PATCH_LIMIT_MM);
    TG_TRY(tg__parallel("inspecting", 3, describe_aspect, e));
    if (!(f->options.save & TG_SAVE_SURFACES))
        tg__deviation_clear(&e->measurements[0].comparison.nominal.deviation);
    TG_TRY(measure_walls(&f->reference_walls, &e->reference_map, e->setup.placed->surface->search,
                         true, 0));
    f->walls = (tg__walls){NAN, NAN, NAN, NAN, .spread.high = NAN};
    return specimen ? measure_walls(&f->walls, &e->measurements[0].map, specimen->surface->search,
                                    false, f->reference_walls.spread.high)
                    : TG_OK;
}
