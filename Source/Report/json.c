#include "Report/json.h"

enum {
    RESULTS_FORMAT = 1
};

json_t *tg__json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *tg__json_numbers(const double *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, tg__json_number(values[i]));
    return array;
}

json_t *tg__json_floats(const float *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, tg__json_number(values[i]));
    return array;
}

json_t *tg__json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *tg__json_names(const GPtrArray *names)
{
    json_t *list = json_array();
    for (guint i = 0; i < names->len; i++)
        json_array_append_new(list, tg__json_text(names->pdata[i]));
    return list;
}

json_t *tg__json_transform(const tg_transform *transform)
{
    json_t *rows = json_array();
    for (int row = 0; row < 4; row++)
        json_array_append_new(rows, tg__json_numbers(transform->m[row], 4));
    return rows;
}

json_t *tg__json_voxel_metrics(const tg_voxel_metrics *metrics)
{
    json_t *object = json_object();
    TG_SET_FIELD(object, metrics, dice);
    TG_SET_FIELD(object, metrics, jaccard);
    TG_SET_FIELD(object, metrics, sensitivity);
    TG_SET_FIELD(object, metrics, specificity);
    TG_SET_FIELD(object, metrics, precision);
    TG_SET_FIELD(object, metrics, volume_similarity);
    TG_SET_FIELD(object, metrics, foreground_share);
    const char *names[] = {"true_positives", "false_positives", "false_negatives",
                           "true_negatives"};
    int64_t counts[] = {metrics->true_positives, metrics->false_positives, metrics->false_negatives,
                        metrics->true_negatives};
    for (int i = 0; i < 4; i++)
        json_object_set_new(object, names[i],
                            counts[i] < 0 ? json_null() : json_integer(counts[i]));
    json_object_set_new(object, "undefined", tg__json_text(metrics->undefined));
    return object;
}

json_t *tg__json_surface_metrics(const tg_surface_metrics *metrics)
{
    static const char *const percentiles[] = {"min", "p1", "p5", "p50", "p95", "p99", "max"};
    json_t *object = json_object(), *spread = json_object();
    TG_SET_FIELD(object, metrics, mean_distance_mm);
    tg__json_set_number(object, "assd_mm", tg_assd_mm(metrics));
    TG_SET_FIELD(object, metrics, signed_mean_mm);
    TG_SET_FIELD(object, metrics, signed_sd_mm);
    TG_SET_FIELD(object, metrics, rmse_mm);
    TG_SET_FIELD(object, metrics, chamfer_mm2);
    TG_SET_FIELD(object, metrics, hausdorff_mm);
    TG_SET_FIELD(object, metrics, hausdorff95_mm);
    TG_SET_FIELD(object, metrics, hausdorff_percentile_mm);
    TG_SET_FIELD(object, metrics, test_to_reference_mm);
    TG_SET_FIELD(object, metrics, reference_to_test_mm);
    TG_SET_FIELD(object, metrics, test_within_tolerance);
    TG_SET_FIELD(object, metrics, reference_within_tolerance);
    TG_SET_FIELD(object, metrics, surface_dice);
    TG_SET_FIELD(object, metrics, test_area_mm2);
    TG_SET_FIELD(object, metrics, reference_area_mm2);
    for (size_t i = 0; i < G_N_ELEMENTS(percentiles); i++)
        tg__json_set_number(spread, percentiles[i], metrics->signed_percentiles_mm[i]);
    json_object_set_new(object, "signed_percentiles_mm", spread);
    json_object_set_new(object, "convention", json_string("surface"));
    bool lacks_tolerance = !metrics->undefined && isnan(metrics->surface_dice);
    json_object_set_new(
        object, "undefined",
        tg__json_text(lacks_tolerance ? "no tolerance was given" : metrics->undefined));
    return object;
}

char *tg__json_dump(const json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_INDENT(1) | JSON_REAL_PRECISION(12));
    return g_strconcat(text, "\n", NULL);
}

json_t *tg__results_new(const char *command)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%FT%TZ");
    return json_pack("{si ss s{ss ss so}}", "format", RESULTS_FORMAT, "command", command,
                     "provenance", "version", tg_version(), "date", date, "command_line",
                     tg__json_text(tg__command_line()));
}

tg_status tg__results_write(tg__output *output, const json_t *results)
{
    g_autofree char *text = tg__json_dump(results);
    return tg__write_bytes(tg__output_path(output, "results.json"), text, strlen(text));
}

json_t *tg__json_metrics(const tg_metrics *metrics)
{
    return json_pack("{so so}", "voxel", tg__json_voxel_metrics(&metrics->voxel), "surface",
                     tg__json_surface_metrics(&metrics->surface));
}

const char *tg__lesion_kind_name(tg_lesion_kind kind)
{
    return (const char *[]){"found", "missed", "false"}[kind];
}

static json_t *json_of_lesions(const tg_lesion_scores *lesions)
{
    json_t *object = json_object(), *each = json_array();
    for (tg_lesion_kind kind = 0; kind <= TG_LESION_FALSE; kind++)
        json_object_set_new(object, tg__lesion_kind_name(kind),
                            json_integer((json_int_t)lesions->counts[kind]));
    TG_SET_FIELD(object, lesions, f1);
    TG_SET_FIELD(object, lesions, dice);
    for (const tg_lesion *l = lesions->each; l < lesions->each + lesions->count; l++)
        json_array_append_new(each,
                              json_pack("{ss so sf sf}", "status", tg__lesion_kind_name(l->kind),
                                        "centre_mm", tg__json_numbers(l->centre_mm, 3), "volume_ml",
                                        l->volume_ml, "dice", l->dice));
    json_object_set_new(object, "each", each);
    return object;
}

json_t *tg__json_score(const tg_score *score)
{
    json_t *object = tg__json_metrics(&score->metrics);
    json_t *surface = json_object_get(object, "surface");
    const char *convention = tg_convention_name(score->convention);
    TG_SET_FIELD(surface, score, assd_mm);
    json_object_set_new(surface, "convention", json_string(convention));
    json_object_update_new(object, json_pack("{ss so s{so so}}", "convention", convention, "label",
                                             tg__json_text(score->name), "volume", "reference_ml",
                                             tg__json_number(score->reference_volume_ml), "test_ml",
                                             tg__json_number(score->test_volume_ml)));
    if (score->lesions)
        json_object_set_new(object, "lesions", json_of_lesions(score->lesions));
    return object;
}

char *tg_scores_json(const tg_scores *scores)
{
    g_autoptr(json_t) root = tg__json_score(tg_scores_at(scores, 0)), each = json_object();
    const tg_score *score;
    for (size_t i = 1; (score = tg_scores_at(scores, i)); i++)
        json_object_set_new(each, score->name, tg__json_score(score));
    if (json_object_size(each))
        json_object_set(root, "labels", each);
    return tg__json_dump(root);
}

char *tg_metrics_json(const tg_metrics *metrics, const int64_t *labels, size_t label_count)
{
    g_autoptr(json_t) root = tg__json_metrics(metrics), each = json_object();
    for (size_t i = 0; i < label_count; i++) {
        g_autofree char *key = g_strdup_printf("%" G_GINT64_FORMAT, labels[i]);
        json_object_set_new(each, key, tg__json_metrics(&metrics[i + 1]));
    }
    if (label_count)
        json_object_set(root, "labels", each);
    return tg__json_dump(root);
}

void tg__withhold_identifiers(json_t *provenance, char *const *identifiers)
{
    enum {
        LEAST_IDENTIFIER_LENGTH = 3
    };
    for (; identifiers && *identifiers; identifiers++) {
        g_autofree char *valid = g_utf8_make_valid(*identifiers, -1),
                        *pattern = g_regex_escape_string(valid, -1);
        if (strlen(valid) < LEAST_IDENTIFIER_LENGTH)
            continue;
        g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
        const char *keys[] = {"command_line", "scan", "reference"};
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
            json_t *text = json_object_get(provenance, keys[i]);
            if (!json_is_string(text))
                continue;
            g_autofree char *blanked =
                g_regex_replace_literal(regex, json_string_value(text), -1, 0, "***", 0, NULL);
            json_string_set(text, blanked);
        }
    }
}
