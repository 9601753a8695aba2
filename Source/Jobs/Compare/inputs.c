/* Which files are compared: from folders, from a manifest, or from a batch's output. */
#include "Jobs/Compare/compare.h"

#include "IO/Tables/csv.h"
#include "IO/cases.h"

/* Where `name` stands among `names`; it is added if it is new. */
static guint place_of(GPtrArray *names, const char *name)
{
    guint place = names->len;
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, &place))
        g_ptr_array_add(names, g_strdup(name));
    return place;
}

/* Column 0 is the reference's, and algorithm a has column a + 1. */
static char **path_slot(tg__compare_job *cohort, const char *case_name, size_t column)
{
    guint place = place_of(cohort->found.cases, case_name);
    if (place == cohort->paths->len) {
        GPtrArray *row = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_set_size(row, TG__MOST_ALGORITHMS + 1);
        g_ptr_array_add(cohort->paths, row);
    }
    return (char **)&((GPtrArray *)cohort->paths->pdata[place])->pdata[column];
}

static tg_status check_counts(size_t cases, size_t algorithms)
{
    if (cases > TG__MOST_CASES || algorithms > TG__MOST_ALGORITHMS)
        return tg__fail(TG_ERROR_INPUT, "a comparison takes at most %d cases and %d algorithms",
                        TG__MOST_CASES, TG__MOST_ALGORITHMS);
    return TG_OK;
}

static tg_status add_folder(tg__compare_job *cohort, const char *folder, size_t column,
                            GHashTable *references)
{
    g_autoptr(GHashTable) files = NULL;
    g_autoptr(GPtrArray) names = NULL;
    TG_TRY(tg__cases_list(&files, &names, folder, TG__OBJECT_FILES));
    TG_TRY(tg__blame(check_counts(names->len, 0), folder));
    guint strays = 0;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!references || g_hash_table_contains(references, name)) {
            *path_slot(cohort, name, column) = g_strdup(g_hash_table_lookup(files, name));
            continue;
        }
        strays++;
        g_ptr_array_add(
            cohort->found.unmatched,
            g_strdup_printf("%s: %s", (char *)cohort->found.algorithms->pdata[column - 1], name));
    }
    if (strays && strays == names->len)
        return tg__fail(TG_ERROR_INPUT,
                        "%s: no file is named as a reference is ('%s' against '%s'); rename them, "
                        "or pair them in a manifest",
                        folder, (char *)names->pdata[0], (char *)cohort->found.cases->pdata[0]);
    if (strays)
        tg__notice("%u results of %s have no reference and are not scored", strays,
                   (char *)cohort->found.algorithms->pdata[column - 1]);
    return TG_OK;
}

static tg_status need_cases(const tg__compare_job *cohort, const char *place)
{
    if (!cohort->found.cases->len)
        return tg__fail(TG_ERROR_INPUT,
                        "%s: there are no masks or meshes here; give a folder with "
                        "a file for each case",
                        place);
    return TG_OK;
}

tg_status tg__compare_from_folders(tg__compare_job *cohort)
{
    const tg_compare_options *options = &cohort->options;
    TG_TRY(check_counts(0, options->algorithm_count));
    g_autoptr(GHashTable) references = NULL;
    if (!cohort->found.consensus) {
        TG_TRY(add_folder(cohort, options->reference, 0, NULL));
        TG_TRY(need_cases(cohort, options->reference));
        references = g_hash_table_new(g_str_hash, g_str_equal);
        for (guint c = 0; c < cohort->found.cases->len; c++)
            g_hash_table_add(references, cohort->found.cases->pdata[c]);
    }
    for (size_t a = 0; a < options->algorithm_count; a++) {
        const char *name = options->algorithms[a].name;
        if (!name || !*name || !g_utf8_validate(name, -1, NULL) ||
            place_of(cohort->found.algorithms, name) != a)
            return tg__fail(TG_ERROR_ARGUMENT, "each algorithm needs a name of its own, in UTF-8");
        TG_TRY(add_folder(cohort, options->algorithms[a].folder, a + 1, references));
    }
    return need_cases(cohort, options->algorithms->folder);
}

static tg_status add_manifest_row(tg__compare_job *cohort, const tg__csv *table, size_t row,
                                  const int columns[3], const char *folder)
{
    const char *name = tg__csv_cell(table, row, columns[0]);
    const char *algorithm = tg__csv_cell(table, row, columns[1]);
    const char *path = tg__csv_cell(table, row, columns[2]);
    size_t line = tg__csv_line(table, row);
    if (!*name || !*algorithm)
        return tg__fail(TG_ERROR_INPUT, "row %zu needs a case and an algorithm", line);
    bool is_reference = g_ascii_strcasecmp(algorithm, "reference") == 0;
    size_t column = is_reference ? 0 : place_of(cohort->found.algorithms, algorithm) + 1;
    TG_TRY(check_counts(cohort->found.cases->len, cohort->found.algorithms->len));
    char **slot = path_slot(cohort, name, column);
    if (*slot)
        return tg__fail(TG_ERROR_INPUT, "row %zu gives '%s' a second file for case '%s'; keep one",
                        line, algorithm, name);
    *slot = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
    if (!*path || (!is_reference && !g_file_test(*slot, G_FILE_TEST_EXISTS)))
        g_clear_pointer(slot, g_free);
    return TG_OK;
}

tg_status tg__compare_from_manifest(tg__compare_job *cohort, const char *path)
{
    static const char *const headings[] = {"case", "algorithm", "path", NULL};
    g_autoptr(tg__csv) table = NULL;
    TG_TRY(tg__csv_read(&table, path, headings));
    int columns[3];
    for (int i = 0; i < 3; i++)
        if ((columns[i] = tg__csv_column(table, headings[i])) < 0)
            return tg__fail(TG_ERROR_INPUT,
                            "%s: a manifest has the columns case, algorithm and path", path);
    g_autofree char *folder = g_path_get_dirname(path);
    for (size_t row = 0; row < table->rows->len; row++)
        TG_TRY(tg__blame(add_manifest_row(cohort, table, row, columns, folder), path));
    if (!cohort->found.algorithms->len)
        return tg__fail(TG_ERROR_INPUT, "%s: no row names an algorithm other than 'reference'",
                        path);
    for (guint c = 0; !cohort->found.consensus && c < cohort->found.cases->len; c++)
        if (!((GPtrArray *)cohort->paths->pdata[c])->pdata[0])
            return tg__fail(TG_ERROR_INPUT,
                            "%s: case '%s' has no row for the algorithm 'reference'; add one, or "
                            "use --reference consensus",
                            path, (char *)cohort->found.cases->pdata[c]);
    return TG_OK;
}

static json_t *millilitres(const json_t *mm3)
{
    return json_is_number(mm3) ? json_real(json_number_value(mm3) / 1000) : json_null();
}

/* The job's `methods`, or an empty object if it failed. */
static tg_status read_job(json_t **out, const char *folder, const char *name, const char *status)
{
    g_autofree char *path = g_build_filename(folder, name, "results.json", NULL);
    if (strcmp(status, "error") == 0 || !g_file_test(path, G_FILE_TEST_EXISTS)) {
        *out = json_object();
        return TG_OK;
    }
    g_autoptr(json_t) results = json_load_file(path, 0, NULL);
    if (json_integer_value(json_object_get(results, "format")) > 1)
        return tg__fail(TG_ERROR_INPUT,
                        "%s: its format is newer than this release reads; update "
                        "Tomogauge",
                        path);
    *out = json_incref(json_object_get(results, "methods"));
    if (!json_is_object(*out))
        return tg__fail(TG_ERROR_INPUT, "%s: the results are damaged; run the batch again", path);
    const char *method;
    json_t *score,
        *reference_mm3 = json_object_get(json_object_get(results, "reference"), "volume_mm3");
    json_object_foreach(*out, method, score) json_object_set_new(
        score, "volume",
        json_pack("{so so}", "reference_ml", millilitres(reference_mm3), "test_ml",
                  millilitres(json_object_get(score, "volume_mm3"))));
    return TG_OK;
}

static tg_status read_jobs(json_t *jobs, tg__compare_job *cohort, const char *folder)
{
    g_autofree char *summary = g_build_filename(folder, "summary.csv", NULL);
    if (!g_file_test(summary, G_FILE_TEST_EXISTS))
        return tg__fail(TG_ERROR_INPUT,
                        "%s: there is no summary.csv, so this is no finished batch; for folders of "
                        "masks use --reference and --algorithm",
                        folder);
    g_autoptr(tg__csv) table = NULL;
    TG_TRY(tg__csv_read(&table, summary, (const char *[]){"name", NULL}));
    for (size_t row = 0; row < table->rows->len; row++) {
        const char *name = tg__csv_cell(table, row, tg__csv_column(table, "name")), *method;
        name += name[0] == '\'' && name[1] && strchr("=+-@", name[1]); /* a spreadsheet's guard */
        if (!*name || place_of(cohort->found.cases, name) < json_array_size(jobs))
            continue;
        g_autoptr(json_t) methods = NULL;
        TG_TRY(read_job(&methods, folder, name,
                        tg__csv_cell(table, row, tg__csv_column(table, "status"))));
        json_array_append(jobs, methods);
        json_t *metrics;
        json_object_foreach(methods, method, metrics) place_of(cohort->found.algorithms, method);
        TG_TRY(tg__blame(check_counts(cohort->found.cases->len, cohort->found.algorithms->len),
                         summary));
    }
    return TG_OK;
}

tg_status tg__compare_from_batch(tg__compare_job *cohort, const char *folder)
{
    const tg_compare_options *options = &cohort->options;
    if (cohort->found.consensus || options->label_count || options->label_sets ||
        options->every_label || options->lesions || options->convention != TG_CONVENTION_SURFACE)
        return tg__fail(TG_ERROR_ARGUMENT, "a batch is already measured: it takes no labels, "
                                           "consensus, lesions or other convention");
    g_autoptr(json_t) jobs = json_array();
    TG_TRY(read_jobs(jobs, cohort, folder));
    if (!cohort->found.algorithms->len)
        return tg__fail(TG_ERROR_INPUT, "%s: no job of this batch has results", folder);
    TG_TRY(tg__compare_add_organs(cohort));
    for (guint c = 0; c < cohort->found.cases->len; c++)
        for (guint a = 0; a < cohort->found.algorithms->len; a++) {
            json_t *metrics =
                json_object_get(json_array_get(jobs, c), cohort->found.algorithms->pdata[a]);
            tg__outcome *outcome = tg__outcome_at(&cohort->found, cohort->found.organs, c, a);
            tg__outcome_set(outcome, metrics ? TG__MEASURED : TG__MISSING, metrics);
            if (metrics && isnan(outcome->values[TG__MEAN_DISTANCE]))
                outcome->state = TG__EMPTY;
            cohort->found.organs->present[c] = true;
        }
    return TG_OK;
}
