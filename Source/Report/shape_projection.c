/* One shape against a model. */
#include "Report/shape.h"

static tg_status add_view(tg__page *page, const tg_shape_projection *p, const float *distances_mm)
{
    g_autoptr(GBytes) still = NULL;
    tg__colour_scale scale = {TG__DIVERGING, -p->largest_distance_mm, p->largest_distance_mm};
    TG_TRY(tg__shape_still(&still, p->surface, distances_mm, &scale));
    json_t *scene = tg__scene_new("shape", "The shape beyond the model", "mm", &scale);
    tg__scene_add(scene, p->surface, distances_mm);
    tg__page_widget(page, "view", json_pack("{s[o]}", "scenes", scene), still);
    return TG_OK;
}

tg_status tg__write_projection_report(tg__output *output, const tg__projected *projected)
{
    const tg_shape_projection *p = projected->projection;
    g_autoptr(json_t) results = tg__results_new("shape project");
    g_autoptr(tg__table) scores = tg__table_new("mode", "score_sd", NULL);
    g_autoptr(tg__page) page = tg__page_new("Shape against a model", projected->name);
    json_object_set_new(results, "scores_sd", tg__json_numbers(p->scores_sd, p->modes));
    TG_SET_FIELD(results, p, mahalanobis_distance);
    TG_SET_FIELD(results, p, scale);
    TG_SET_FIELD(results, p, mean_distance_mm);
    TG_SET_FIELD(results, p, largest_distance_mm);
    json_object_set_new(results, "mirrored", json_boolean(projected->subject->is_mirrored));
    tg__withhold_identifiers(json_object_get(results, "provenance"),
                             projected->subject->identifiers);
    for (size_t m = 0; m < p->modes; m++)
        tg__table_row(scores, "zf", m + 1, p->scores_sd[m]);
    tg__page_figure(page, "Modes", "%zu", p->modes);
    tg__page_figure(page, "Mahalanobis distance", "%.3g", p->mahalanobis_distance);
    tg__page_figure(page, "Mean distance", "%.3g mm", p->mean_distance_mm);
    tg__page_figure(page, "Largest distance", "%.3g mm", p->largest_distance_mm);
    if (projected->subject->is_mirrored)
        tg__page_text(page, "It is of the other side, and was mirrored to match the model.");
    TG_TRY(add_view(page, p, projected->distances_mm));
    tg__page_table(page, scores);
    TG_TRY(tg__table_write(output, "scores.csv", scores));
    TG_TRY(tg__results_write(output, results));
    return tg__page_write(output, page, results);
}
