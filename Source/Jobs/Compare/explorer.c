/* The data that assets/compare.js draws. */
#include "Jobs/Compare/compare.h"

enum {
    MAP_NUMBERS = 4000000, /* in the whole page: about 11 MB */
    LEAST_MAP_VERTICES = 40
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
static tg_status add_maps(json_t *entry, const tg__contest *contest, const tg__organ *organ)
{
    size_t cases = contest->cases->len, algorithms = contest->algorithms->len;
    size_t vertices = organ->template->point_count;
    size_t room = MAP_NUMBERS / MAX(contest->organ_count * cases * (algorithms + 3), 1);
    if (room < LEAST_MAP_VERTICES)
        return TG_OK;
    g_autoptr(tg_mesh) coarse = NULL;
    g_autofree uint32_t *merged_into = NULL;
    TG_ALLOCATE(merged_into, vertices);
    TG_TRY(tg__mesh_coarsen(&coarse, merged_into, organ->template->parts, room));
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
static json_t *json_of_biases(const tg__bias *biases, size_t count)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)biases, count * sizeof *biases);
    return json_string_nocheck(encoded);
}

static tg_status add_regions(json_t *entry, const tg__contest *contest, const tg__organ *organ,
                             size_t first_number)
{
    json_t *of_vertex = json_array();
    for (size_t v = 0; v < organ->template->point_count; v++)
        json_array_append_new(of_vertex, json_integer(organ->region_of_vertex[v]));
    size_t count = contest->cases->len * organ->region_count * contest->algorithms->len;
    json_object_set_new(
        entry, "regions",
        json_pack("{so so so so sf sI}", "mesh", tg__pack_mesh(organ->template->parts), "of_vertex",
                  of_vertex, "areas", tg__json_numbers(organ->region_areas, organ->region_count),
                  "biases", json_of_biases(organ->case_biases, count), "tolerance",
                  organ->tolerance_mm, "first_number", (json_int_t)first_number));
    return add_maps(entry, contest, organ);
}

static json_t *describe_outcomes(const tg__contest *contest, const tg__organ *organ)
{
    json_t *outcomes = json_array();
    for (size_t i = 0; i < (size_t)contest->cases->len * contest->algorithms->len; i++) {
        const tg__outcome *o = &organ->outcomes[i];
        json_array_append_new(outcomes,
                              json_pack("[soooi]", tg__state_name(o),
                                        tg__json_number(o->values[TG__MEAN_DISTANCE]),
                                        tg__json_number(o->values[TG__HAUSDORFF]),
                                        tg__json_number(o->values[TG__DICE]), o->outlying));
    }
    return json_pack("{ss so}", "name", organ->name, "outcomes", outcomes);
}

/* The organ in the colour of each region's first best algorithm. */
static tg_status draw_still(GBytes **out, const tg__contest *contest, const tg__organ *organ)
{
    size_t algorithms = contest->algorithms->len;
    g_autofree float *winners = NULL;
    TG_ALLOCATE_ZEROS(winners, organ->template->point_count);
    for (size_t v = 0; v < organ->template->point_count; v++)
        for (size_t a = algorithms; a-- > 0;)
            if (tg__is_best_in_region(organ, algorithms, organ->region_of_vertex[v], a))
                winners[v] = (float)a;
    g_autoptr(tg__picture) picture = NULL;
    TG_TRY(tg__picture_of_mesh(&picture, organ->template->parts, winners,
                               &(tg__colour_scale){.palette = TG__CATEGORIES}, 280));
    return tg__picture_png(out, picture);
}

tg_status tg__contest_add_explorer(tg__page *page, const tg__contest *contest)
{
    json_t *organs = json_array(), *excluded = json_array();
    g_autoptr(json_t) data =
        json_pack("{so so so so}", "cases", tg__json_names(contest->cases), "algorithms",
                  tg__json_names(contest->algorithms), "organs", organs, "excluded", excluded);
    for (guint c = 0; c < contest->cases->len; c++)
        if (contest->excluded[c])
            json_array_append_new(excluded, json_integer(c));
    size_t number = 1;
    for (const tg__organ *o = contest->organs; o < contest->organs + contest->organ_count; o++) {
        json_t *entry = describe_outcomes(contest, o);
        json_array_append_new(organs, entry);
        if (o->template)
            TG_TRY(add_regions(entry, contest, o, number));
        number += o->region_count;
    }
    g_autoptr(GBytes) still = NULL;
    if (contest->organs->template && contest->organ_count == 1)
        TG_TRY(draw_still(&still, contest, contest->organs));
    tg__page_section(page, number > 1 ? "Cases and regions" : "Cases");
    tg__page_uses(page, "compare-matrix");
    tg__page_uses(page, "compare-regions");
    tg__page_widget(page, "compare", g_steal_pointer(&data), still);
    return TG_OK;
}
