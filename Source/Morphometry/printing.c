#include "Morphometry/printing.h"

#include "Geometry/intersections.h"
#include "Morphometry/thickness.h"

enum {
    WALL_SAMPLES = 50000 /* at least: some 200 along each side of a part */
};

static tg_status note_fault(tg__fault *out, size_t count, const tg_mesh *mesh, const bool *at_fault)
{
    out->count = count;
    return count ? tg__mesh_subset(&out->mesh, NULL, mesh, at_fault) : TG_OK;
}

static tg_status note_edges(tg__fault *out, bool *marks, const tg_mesh *mesh,
                            const tg__edges *edges, uint32_t least_uses, uint32_t most_uses)
{
    memset(marks, 0, mesh->triangle_count);
    for (size_t side = 0; side < 3 * mesh->triangle_count; side++) {
        uint32_t uses = edges->uses[edges->of_side[side]];
        marks[side / 3] |= uses >= least_uses && uses <= most_uses;
    }
    return note_fault(out, tg__edges_used(edges, least_uses, most_uses), mesh, marks);
}

static tg_status note_pieces(tg__printing *out, bool *marks, const tg_mesh *mesh,
                             const tg__shells *shells)
{
    g_autoptr(GArray) bodies = tg__list_bodies(shells);
    const tg__shell *largest = shells->items;
    while (bodies->len && (largest->area_mm2 != g_array_index(bodies, tg__shell, 0).area_mm2 ||
                           tg__is_cavity(largest)))
        largest++;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const tg__shell *shell = tg__shell_of(shells, mesh, t);
        marks[t] = shell != largest && !tg__is_cavity(shell);
    }
    TG_TRY(note_fault(&out->loose_pieces, MAX(bodies->len, 1) - 1, mesh, marks));
    size_t cavities = 0;
    for (size_t n = 0; n < shells->count; n++)
        cavities += tg__is_cavity(&shells->items[n]);
    for (size_t t = 0; t < mesh->triangle_count; t++)
        marks[t] = tg__is_cavity(tg__shell_of(shells, mesh, t));
    return note_fault(&out->cavities, cavities, mesh, marks);
}

tg_status tg__check_printing(tg__printing *out, const tg_mesh *drawn, const tg_mesh *repaired,
                             const tg__shells *shells)
{
    g_autoptr(tg__search) search = NULL;
    g_autofree bool *marks = NULL;
    g_autoptr(tg__edges) edges = NULL;
    TG_ALLOCATE(marks, MAX(drawn->triangle_count, repaired->triangle_count));
    TG_TRY(tg__edges_find(&edges, drawn));
    TG_TRY(tg__search_new(&search, drawn));
    TG_TRY(note_edges(&out->open_edges, marks, drawn, edges, 1, 1));
    TG_TRY(note_edges(&out->non_manifold_edges, marks, drawn, edges, 3, UINT32_MAX));
    size_t crossing;
    TG_TRY(tg__find_self_intersections(marks, &crossing, search));
    TG_TRY(note_fault(&out->self_intersections, crossing, drawn, marks));
    return note_pieces(out, marks, repaired, shells);
}

void tg__printing_clear(tg__printing *p)
{
    const tg__fault faults[] = {p->open_edges, p->non_manifold_edges, p->self_intersections,
                                p->loose_pieces, p->cavities};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        tg_mesh_free(faults[i].mesh);
}

tg_status tg__find_thin_walls(tg__thin_walls *out, const tg__search *surface, double limit_mm)
{
    *out = (tg__thin_walls){NAN, .area_mm2 = isnan(limit_mm) ? NAN : 0};
    const tg_mesh *mesh = tg__search_mesh(surface);
    g_autoptr(tg_mesh) fine = NULL;
    if (!mesh->triangle_count)
        return TG_OK;
    TG_TRY(tg__mesh_refine(&fine, mesh, sqrt(tg__mesh_area(mesh) / WALL_SAMPLES)));
    size_t count = fine->triangle_count, thin_count = 0;
    g_autofree float(*centres)[3] = NULL, *thicknesses = NULL;
    g_autofree bool *is_thin = NULL;
    TG_ALLOCATE(centres, count);
    TG_ALLOCATE(thicknesses, count);
    TG_ALLOCATE(is_thin, count);
    for (size_t t = 0; t < count; t++)
        tg__store(centres[t], tg__triangle_centre(fine, t));
    TG_TRY(tg__thickness_of_walls(thicknesses, centres, count, surface));
    /* A wall drawn at just the limit meets it, whatever the file's rounding. */
    const double rounding = 1e-3;
    for (size_t t = 0; t < count; t++) {
        if (thicknesses[t] > 0 && !(thicknesses[t] >= out->thinnest_mm)) {
            out->thinnest_mm = thicknesses[t];
            out->thinnest_place = tg__load(centres[t]);
        }
        thin_count += is_thin[t] = thicknesses[t] < limit_mm * (1 - rounding);
        if (is_thin[t])
            out->area_mm2 += tg__length(tg__area_normal(fine, t));
    }
    return note_fault(&out->thin, thin_count, fine, is_thin);
}
