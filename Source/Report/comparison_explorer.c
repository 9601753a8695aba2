/* The data that assets/compare.js draws. */
#include "Report/comparison.h"

enum {
    MAP_NUMBERS = 4000000,   /* in the whole page: about 11 MB */
    LEAST_MAP_VERTICES = 40, /* fewer show no shape */
    STILL_PIXELS = 280
};

/* Averages `count` maps of `from` vertices, each of `width` numbers a vertex, onto `to` vertices.
 */
static tg_status pack_coarse(json_t **out, const float *maps, size_t count, size_t width,
                             const uint32_t *merged_into, size_t from, size_t to)
{
    g_autofree float *coarse = NULL, *members = NULL;
    TG_ALLOCATE_ZEROS(coarse, count * to * width);
    TG_ALLOCATE_ZEROS(members, to);
    for (size_t v = 0; v < from; v++)
        if (merged_into[v] != TG__NO_VERTEX)
            members[merged_into[v]]++;
    *out = json_array();
    for (size_t map = 0; map < count; map++) {
        float *own = coarse + map * to * width;
        for (size_t i = 0; i < from * width; i++) {
            uint32_t v = merged_into[i / width];
            if (v != TG__NO_VERTEX)
                own[v * width + i % width] += maps[map * from * width + i] / members[v];
        }
        json_array_append_new(*out, tg__pack_floats(own, to * width));
    }
    return TG_OK;
}

/* Each case's shape and errors, as finely as the page has room for. */
static tg_status add_maps(json_t *entry, const tg__compared *found, const tg__organ *organ)
{
    size_t cases = found->cases->len, algorithms = found->algorithms->len;
    size_t vertices = organ->mean_shape->vertex_count;
    size_t room = MAP_NUMBERS / MAX(found->organ_count * cases * (algorithms + 3), 1);
    if (room < LEAST_MAP_VERTICES)
        return TG_OK;
    g_autoptr(tg_mesh) coarse = NULL;
    g_autofree uint32_t *merged_into = NULL;
    TG_ALLOCATE(merged_into, vertices);
    TG_TRY(tg__mesh_coarsen(&coarse, merged_into, organ->mean_shape,
                            tg__mesh_area(organ->mean_shape), room));
    g_autoptr(json_t) shapes = NULL, errors = NULL;
    TG_TRY(pack_coarse(&shapes, *organ->shapes, cases, 3, merged_into, vertices,
                       coarse->vertex_count));
    TG_TRY(pack_coarse(&errors, organ->errors_mm, cases * algorithms, 1, merged_into, vertices,
                       coarse->vertex_count));
    json_object_set_new(
        entry, "maps",
        json_pack("{so sO sO}", "mesh", tg__pack_mesh(coarse), "shapes", shapes, "errors", errors));
    return TG_OK;
}

/* Exactly, so that the page finds the same winners as the tables. */
static json_t *json_of_errors(const tg__error *errors, size_t count)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)errors, count * sizeof *errors);
    return json_string_nocheck(encoded);
}

static tg_status add_regions(json_t *entry, const tg__compared *found, const tg__organ *organ,
                             size_t first_number)
{
    json_t *of_vertex = json_array();
    for (size_t v = 0; v < organ->mean_shape->vertex_count; v++)
        json_array_append_new(of_vertex, json_integer(organ->region_of_vertex[v]));
    size_t count = found->cases->len * organ->region_count * found->algorithms->len;
    json_object_set_new(
        entry, "regions",
        json_pack("{so so so so sf sI}", "mesh", tg__pack_mesh(organ->mean_shape), "of_vertex",
                  of_vertex, "areas", tg__json_numbers(organ->region_areas, organ->region_count),
                  "errors", json_of_errors(organ->region_errors, count), "tolerance",
                  organ->tolerance_mm, "first_number", (json_int_t)first_number));
    return add_maps(entry, found, organ);
}

static json_t *describe_outcomes(const tg__compared *found, const tg__organ *organ)
{
    json_t *outcomes = json_array();
    for (size_t i = 0; i < (size_t)found->cases->len * found->algorithms->len; i++) {
        const tg__outcome *o = &organ->outcomes[i];
        json_array_append_new(outcomes, json_pack("[soooii]", tg__state_name(o),
                                                  tg__json_number(o->values[TG__MEAN_DISTANCE]),
                                                  tg__json_number(o->values[TG__HAUSDORFF]),
                                                  tg__json_number(o->values[TG__DICE]), o->outlying,
                                                  o->far_off));
    }
    return json_pack("{ss so}", "name", organ->name, "outcomes", outcomes);
}

/* The organ in the colour of each region's first best algorithm. */
static tg_status draw_still(GBytes **out, const tg__compared *found, const tg__organ *organ)
{
    size_t algorithms = found->algorithms->len;
    g_autofree float *winners = NULL;
    TG_ALLOCATE(winners, organ->mean_shape->vertex_count);
    for (size_t v = 0; v < organ->mean_shape->vertex_count; v++)
        winners[v] = NAN;
    for (size_t v = 0; v < organ->mean_shape->vertex_count; v++)
        for (size_t a = algorithms; a-- > 0;)
            if (organ->judgements[organ->region_of_vertex[v] * algorithms + a].best)
                winners[v] = (float)a;
    g_autoptr(tg__picture) picture = NULL;
    TG_TRY(tg__picture_of_mesh(&picture, organ->mean_shape, winners,
                               &(tg__colour_scale){.palette = TG__CATEGORIES}, STILL_PIXELS));
    return tg__picture_png(out, picture);
}

tg_status tg__page_cases_and_regions(tg__page *page, const tg__compared *found)
{
    json_t *organs = json_array(), *excluded = json_array();
    g_autoptr(json_t) data =
        json_pack("{so so so so}", "cases", tg__json_names(found->cases), "algorithms",
                  tg__json_names(found->algorithms), "organs", organs, "excluded", excluded);
    for (guint c = 0; c < found->cases->len; c++)
        if (found->excluded[c])
            json_array_append_new(excluded, json_integer(c));
    size_t number = 1;
    for (const tg__organ *o = found->organs; o < found->organs + found->organ_count; o++) {
        json_t *entry = describe_outcomes(found, o);
        json_array_append_new(organs, entry);
        if (o->mean_shape)
            TG_TRY(add_regions(entry, found, o, number));
        number += o->region_count;
    }
    g_autoptr(GBytes) still = NULL;
    if (found->organs->mean_shape && found->organ_count == 1)
        TG_TRY(draw_still(&still, found, found->organs));
    tg__page_section(page, number > 1 ? "Cases and regions" : "Cases");
    tg__page_uses(page, "compare-matrix");
    tg__page_uses(page, "compare-regions");
    tg__page_widget(page, "compare", g_steal_pointer(&data), still);
    return TG_OK;
}
