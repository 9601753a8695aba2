/* A shape model's groups, as JSON and on its page. */
#include "Report/shape.h"

static json_t *name_of(const tg__group_study *s, size_t group)
{
    return s->factors->levels ? tg__json_text(s->factors->levels[group])
                              : json_sprintf("%g", s->groups[group].value);
}

json_t *tg__json_groups(const tg__group_study *s)
{
    json_t *covariates = json_array(), *means = json_array();
    for (size_t f = 1; f < s->factor_count; f++)
        json_array_append_new(covariates, tg__json_text(s->factors[f].name));
    for (size_t g = 0; g < s->group_count; g++)
        json_array_append_new(means, json_pack("{so sI so so}", "name", name_of(s, g), "count",
                                               (json_int_t)s->groups[g].count, "size_mm",
                                               tg__json_number(s->groups[g].size_mm), "file",
                                               json_sprintf("groups/mean-%zu.ply", g + 1)));
    json_t *entry = json_pack(
        "{so ss so sI si so so s{so so} so}", "column", tg__json_text(s->factors->name), "kind",
        s->factors->levels ? "groups" : "regression", "covariates", covariates, "subjects",
        (json_int_t)s->count, "permutations", TG__PERMUTATIONS, "p_value",
        tg__json_number(s->shape.p), "explained_share", tg__json_number(s->shape.explained_share),
        "size", "p_value", tg__json_number(s->size.p), "explained_share",
        tg__json_number(s->size.explained_share), "means", means);
    TG_SET_FIELD(entry, s, greatest_difference_mm);
    TG_SET_FIELD(entry, s, significant_share);
    TG_SET_FIELD(entry, s, accuracy);
    TG_SET_FIELD(entry, s, balanced_accuracy);
    return entry;
}

G_GNUC_PRINTF(2, 3) static void add_sentence(json_t *lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(lines, tg__json_text(text));
}

static const char *finding_of(const tg__permutation_test *test)
{
    return test->p <= TG__SIGNIFICANT ? "depends on" : "is not shown to depend on";
}

json_t *tg__group_sentences(const tg__group_study *s)
{
    json_t *lines = json_array();
    g_autoptr(GString) given = g_string_new(NULL);
    for (size_t f = 1; f < s->factor_count; f++)
        g_string_append_printf(given, "%s%s", f > 1 ? ", " : ", given ", s->factors[f].name);
    add_sentence(lines, "Shape %s %s%s: p = %.2g, with %.1f%% of the variance explained.",
                 finding_of(&s->shape), s->factors->name, given->str, s->shape.p,
                 100 * s->shape.explained_share);
    add_sentence(lines, "Size %s it: p = %.2g.", finding_of(&s->size), s->size.p);
    add_sentence(lines,
                 "The means differ by up to %.3g mm; %.1f%% of the surface differs at a "
                 "corrected p of %g.",
                 s->greatest_difference_mm, 100 * s->significant_share, TG__SIGNIFICANT);
    if (!isnan(s->accuracy))
        add_sentence(lines,
                     "A subject left out is put in its own group %.0f%% of the time; with "
                     "the groups weighted alike %.0f%%, where chance gives %.0f%%.",
                     100 * s->accuracy, 100 * s->balanced_accuracy, 100.0 / (double)s->group_count);
    return lines;
}

static json_t *add_scene(json_t *scenes, const char *name, const char *label, const char *unit,
                         const tg__colour_scale *scale)
{
    json_t *scene = tg__scene_new(name, label, unit, scale);
    json_array_append_new(scenes, scene);
    return scene;
}

tg_status tg__page_groups(tg__page *page, const tg__shape_study *study)
{
    const size_t most_means_shown = 8;
    const tg__group_study *s = &study->groups;
    size_t n = s->mean->vertex_count;
    bool is_pair = s->group_count == 2;
    double range_mm = fmax(s->greatest_difference_mm, 1e-6);
    tg__colour_scale of_difference = {is_pair ? TG__DIVERGING : TG__SEQUENTIAL,
                                      is_pair ? -range_mm : 0, range_mm},
                     of_p = {TG__SEQUENTIAL, 0, 2 * TG__SIGNIFICANT};
    g_autoptr(json_t) first = name_of(s, 0), second = name_of(s, 1), scenes = json_array(),
                      lines = tg__group_sentences(s);
    g_autofree char *label =
        is_pair ? g_strdup_printf("Outwards, from %s to %s", json_string_value(first),
                                  json_string_value(second))
                : g_strdup("Range of the groups' means");
    g_autofree float *significant = NULL;
    g_autoptr(GBytes) still = NULL;
    TG_ALLOCATE(significant, n);
    for (size_t v = 0; v < n; v++)
        significant[v] = s->p_values[v] <= (float)TG__SIGNIFICANT ? s->differences_mm[v] : NAN;
    TG_TRY(tg__shape_still(&still, s->mean, s->differences_mm, &of_difference));
    tg__scene_add(add_scene(scenes, "Difference", label, "mm", &of_difference), s->mean,
                  s->differences_mm);
    json_t *scene = add_scene(scenes, "Difference where significant", label, "mm", &of_difference);
    json_object_set_new(json_object_get(scene, "scale"), "missing", json_string("not significant"));
    tg__scene_add(scene, s->mean, significant);
    tg__scene_add(add_scene(scenes, "Local p-values", "p, corrected for all landmarks", "", &of_p),
                  s->mean, s->p_values);

    g_autoptr(tg__table) table =
        tg__table_new(s->factors->name, "Subjects", "Root-mean-square radius (mm)", NULL);
    for (size_t g = 0; g < s->group_count; g++) {
        tg__table_row(table, "ozf", name_of(s, g), s->groups[g].count, s->groups[g].size_mm);
        g_autoptr(json_t) own = name_of(s, g);
        g_autofree char *name = g_strconcat("Mean at ", json_string_value(own), NULL);
        if (g < most_means_shown)
            tg__scene_add(add_scene(scenes, name, NULL, NULL, NULL), s->groups[g].mean, NULL);
    }
    g_autoptr(json_t) headline = json_incref(json_array_get(lines, 0));
    json_array_remove(lines, 0);
    tg__page_banner(page, "plain", json_string_value(headline), lines);
    tg__page_widget(page, "view", json_pack("{sO}", "scenes", scenes), still);
    tg__page_table(page, table);
    tg__page_text(page,
                  "The tests permute the %zu subjects %d times. Shapes are compared at equal size.",
                  s->count, TG__PERMUTATIONS);
    return TG_OK;
}
