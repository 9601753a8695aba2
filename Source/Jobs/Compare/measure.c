/* Cases are read, measured and let go one by one; only their numbers stay. */
#include "Jobs/Compare/compare.h"

#include "Core/options.h"
#include "Geometry/labels.h"
#include "IO/files.h"
#include "IO/input.h"
#include "Metrics/consensus.h"
#include "Metrics/territories.h"
#include "Registration/ffd_template.h"

enum {
    LANDMARKS = 1000,
    MOST_GIVEN_LANDMARKS = 20000,
    TEMPLATE_CASES = 6
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg_object, tg_object_clear)

static const char *path_at(const tg__contest *contest, size_t case_number, size_t column)
{
    return ((GPtrArray *)contest->paths->pdata[case_number])->pdata[column];
}

/* An algorithm that finds nothing may leave a file with nothing in it. */
static tg_status read_object(tg_object *out, const tg__contest *contest, size_t case_number,
                             size_t column)
{
    const char *path = path_at(contest, case_number, column);
    int64_t size;
    bool hollow = column && tg__file_size(&size, path) == TG_OK && size == 0;
    tg_status status = hollow ? TG_OK : tg_object_read(out, path, contest->options->read);
    if (hollow || (status == TG_ERROR_INPUT && strstr(tg_last_error(), "has no triangles")))
        return tg_mesh_new(&out->mesh, 0, 0);
    if (status == TG_OK && out->mesh && contest->options->every_label)
        return tg__fail(TG_ERROR_INPUT, "%s: a mesh has no labels; compare one object at a time",
                        path);
    return status;
}

static tg_status make_operand(tg__operand *out, const tg__contest *contest, const tg__organ *organ,
                              const tg_object *object)
{
    const tg_compare_options *options = contest->options;
    return options->every_label
               ? tg__operand_init(out, object, &organ->label, 1)
               : tg__operand_init(out, object, options->labels, options->label_count);
}

static bool has_surface(const tg__operand *operand)
{
    return operand->surface && tg__mesh_area(operand->surface->mesh) > 0;
}

/* One case's operands for some of the organs: [column][organ]. */
typedef struct bench {
    const tg__contest *contest;
    size_t case_number, organ_count;
    tg__organ *organs;
    tg__operand *operands;
} bench;

static bench bench_of(const tg__contest *contest, size_t case_number, tg__organ *organs,
                      size_t count)
{
    return (bench){contest, case_number, count, organs,
                   g_new0(tg__operand, (contest->algorithms->len + 1) * count)};
}

static void bench_clear(bench *b)
{
    for (size_t i = 0; i < (b->contest->algorithms->len + 1) * b->organ_count; i++)
        tg__operand_clear(&b->operands[i]);
    g_free(b->operands);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bench, bench_clear)

static tg_status load_column(bench *b, size_t column)
{
    tg__operand *operands = b->operands + column * b->organ_count;
    if (!path_at(b->contest, b->case_number, column) || operands->surface)
        return TG_OK;
    g_auto(tg_object) object = {0};
    TG_TRY(read_object(&object, b->contest, b->case_number, column));
    for (size_t n = 0; n < b->organ_count; n++)
        TG_TRY(make_operand(&operands[n], b->contest, &b->organs[n], &object));
    return TG_OK;
}

static tg_status load_reference(bench *b)
{
    if (!b->contest->consensus)
        return load_column(b, 0);
    size_t algorithms = b->contest->algorithms->len;
    for (size_t column = 1; column <= algorithms; column++)
        TG_TRY(load_column(b, column));
    for (size_t n = 0; n < b->organ_count; n++) {
        const tg__operand *raters[TG__MOST_ALGORITHMS];
        size_t count = 0;
        for (size_t column = 1; column <= algorithms; column++)
            if (b->operands[column * b->organ_count + n].surface)
                raters[count++] = &b->operands[column * b->organ_count + n];
        TG_TRY(tg__blame(tg__consensus(&b->operands[n], raters, count),
                         b->contest->cases->pdata[b->case_number]));
    }
    return TG_OK;
}

/* What a first look at a case's reference shows. */
typedef struct survey {
    GArray *labels;
    tg__hash triangles; /* empty text unless it is a mesh that could serve as landmarks */
} survey;

typedef struct surveying {
    const tg__contest *contest;
    survey *surveys;
} surveying;

static tg_status survey_case(size_t case_number, void *payload)
{
    const tg__contest *contest = ((surveying *)payload)->contest;
    survey *s = &((surveying *)payload)->surveys[case_number];
    s->labels = tg__labels_new();
    size_t first = contest->consensus, last = contest->consensus ? contest->algorithms->len : 0;
    for (size_t column = first; column <= last; column++) {
        const char *path = path_at(contest, case_number, column);
        if (!path || !(contest->options->every_label || (!column && tg_path_is_mesh(path))))
            continue;
        g_auto(tg_object) object = {0};
        TG_TRY(read_object(&object, contest, case_number, column));
        const tg_mesh *mesh = object.mesh;
        if (mesh && mesh->triangle_count && mesh->vertex_count <= MOST_GIVEN_LANDMARKS)
            s->triangles =
                tg__hash_bytes(mesh->triangles, mesh->triangle_count * sizeof *mesh->triangles);
        if (object.labels)
            TG_TRY(tg__blame(tg__labels_add_volume(s->labels, object.labels), path));
    }
    return TG_OK;
}

static tg_status add_every_label(tg__contest *contest, const survey *surveys)
{
    g_autoptr(GArray) all = tg__labels_new();
    for (guint c = 0; c < contest->cases->len; c++)
        tg__labels_merge(all, surveys[c].labels);
    const int64_t *labels = (int64_t *)all->data;
    for (guint i = 0; i < all->len; i++) {
        if (contest->organ_count == TG__MOST_LABELS)
            return tg__fail(TG_ERROR_INPUT, "there are over %d labels; are these grey images?",
                            TG__MOST_LABELS);
        TG_TRY(tg__contest_add_organ(contest, g_strdup_printf("%" G_GINT64_FORMAT, labels[i]),
                                     labels[i]));
    }
    return TG_OK;
}

static tg_status add_merged_labels(tg__contest *contest, const survey *surveys)
{
    GString *name = g_string_new(contest->options->label_count ? "" : "all");
    for (size_t i = 0; i < contest->options->label_count; i++)
        g_string_append_printf(name, "%s%" G_GINT64_FORMAT, i ? "+" : "",
                               contest->options->labels[i]);
    TG_TRY(tg__contest_add_organ(contest, g_string_free(name, false), 0));
    bool alike = *surveys->triangles.text;
    for (guint c = 0; c < contest->cases->len; c++)
        alike = alike && strcmp(surveys[c].triangles.text, surveys->triangles.text) == 0;
    contest->organs->corresponding = alike;
    return TG_OK;
}

static tg_status find_organs(tg__contest *contest)
{
    g_autofree survey *surveys = g_new0(survey, contest->cases->len);
    tg_status status =
        tg__parallel("reading", contest->cases->len, survey_case, &(surveying){contest, surveys});
    if (status == TG_OK)
        status = contest->options->every_label ? add_every_label(contest, surveys)
                                               : add_merged_labels(contest, surveys);
    for (guint c = 0; c < contest->cases->len; c++)
        if (surveys[c].labels)
            g_array_unref(surveys[c].labels);
    return status;
}

/* Registration matches vertices, so it takes a coarse mesh with its triangles split. */
static const tg_mesh *mesh_to_match(const tg__organ *organ, const tg__surface *surface)
{
    return organ->corresponding || !surface->samples->triangle_count ? surface->mesh
                                                                     : surface->samples;
}

/* From the first few cases that have the organ. */
static tg_status make_template(size_t organ_number, void *payload)
{
    const tg__contest *contest = payload;
    tg__organ *organ = &contest->organs[organ_number];
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func((GDestroyNotify)tg__anatomy_free);
    size_t cases = contest->cases->len, wanted = organ->corresponding ? 1 : TEMPLATE_CASES;
    for (size_t c = 0; c < cases && sources->len < wanted; c++) {
        g_auto(bench) b = bench_of(contest, c, organ, 1);
        TG_TRY(load_reference(&b));
        const tg_mesh *mesh = mesh_to_match(organ, b.operands->surface);
        if (!(tg__mesh_area(mesh) > 0))
            continue;
        tg__anatomy *source = NULL;
        TG_TRY(tg__anatomy_new(&source, mesh, 1, NULL, 0));
        g_ptr_array_add(sources, source);
    }
    if (!sources->len)
        return TG_OK;
    TG_TRY(organ->corresponding ? tg__anatomy_copy(&organ->template, sources->pdata[0], NULL)
                                : tg__template_new(&organ->template, (tg__anatomy **)sources->pdata,
                                                   sources->len, LANDMARKS, TG__ROUGH));
    size_t vertices = organ->template->point_count;
    TG_ALLOCATE_ZEROS(organ->shapes, cases * vertices);
    TG_ALLOCATE_ZEROS(organ->centres, cases);
    TG_ALLOCATE_ZEROS(organ->errors_mm, cases * contest->algorithms->len * vertices);
    return TG_OK;
}

static tg_status find_territories(tg__territories **out, tg__organ *organ, size_t case_number,
                                  const tg__surface *reference)
{
    const tg__anatomy *template = organ->template;
    float(*points)[3] = organ->shapes + case_number * template->point_count;
    g_autoptr(tg__anatomy) subject = NULL;
    TG_TRY(tg__anatomy_new(&subject, mesh_to_match(organ, reference), 1, NULL, 0));
    if (organ->corresponding && subject->point_count == template->point_count)
        memcpy(points, subject->points, template->point_count * sizeof *points);
    else
        TG_TRY(tg__template_fit(points, NULL, template, subject, TG__ROUGH));
    tg_mesh landmarks = tg__part_at(template, 0, points);
    return tg__territories_new(out, &landmarks, reference);
}

static tg_status measure_result(const bench *b, size_t n, size_t algorithm,
                                const tg__territories *territories)
{
    const tg__contest *contest = b->contest;
    const tg__operand *test = &b->operands[(algorithm + 1) * b->organ_count + n];
    tg__organ *organ = &b->organs[n];
    tg__outcome *outcome = tg__outcome_at(contest, organ, b->case_number, algorithm);
    bool present = organ->present[b->case_number], found = has_surface(test);
    if (!present && !found) {
        outcome->state = TG__ABSENT;
        return TG_OK;
    }
    tg_metrics metrics;
    tg_metrics_options options;
    tg_metrics_options_init(&options);
    options.tolerance_mm = contest->options->surface_tolerance_mm;
    g_auto(tg__deviation) of_reference = {0}, of_test = {0};
    TG_TRY(tg__measure(&metrics, &of_reference, &of_test, &b->operands[n], test, &options));
    g_autoptr(json_t) json = tg__json_metrics(&metrics);
    tg__outcome_set(outcome, !present ? TG__SPURIOUS : found ? TG__MEASURED : TG__EMPTY, json);
    if (!organ->template || !found || !present)
        return TG_OK;
    float *errors = organ->errors_mm + (outcome - organ->outcomes) * organ->template->point_count;
    return tg__territory_errors(errors, territories, &of_reference, &of_test, test->surface);
}

static tg_status centre_shape(tg__organ *organ, size_t case_number)
{
    float(*points)[3] = organ->shapes + case_number * organ->template->point_count;
    organ->centres[case_number] = tg__points_centre(points, organ->template->point_count);
    return tg__template_centre(points, organ->template);
}

static tg_status measure_case(size_t case_number, void *payload)
{
    const tg__contest *contest = payload;
    size_t count = contest->organ_count;
    g_auto(bench) b = bench_of(contest, case_number, contest->organs, count);
    g_autoptr(GPtrArray) territories =
        g_ptr_array_new_with_free_func((GDestroyNotify)tg__territories_free);
    g_ptr_array_set_size(territories, (gint)count);
    TG_TRY(load_reference(&b));
    for (size_t n = 0; n < count; n++) {
        tg__organ *organ = &contest->organs[n];
        organ->present[case_number] = has_surface(&b.operands[n]);
        if (organ->template && organ->present[case_number])
            TG_TRY(find_territories((tg__territories **)&territories->pdata[n], organ, case_number,
                                    b.operands[n].surface));
    }
    for (size_t a = 0; a < contest->algorithms->len; a++) {
        TG_TRY(load_column(&b, a + 1));
        for (size_t n = 0; n < count && path_at(contest, case_number, a + 1); n++) {
            TG_TRY(measure_result(&b, n, a, territories->pdata[n]));
            tg__operand_clear(&b.operands[(a + 1) * count + n]);
        }
    }
    for (size_t n = 0; n < count; n++)
        if (contest->organs[n].template && territories->pdata[n])
            TG_TRY(centre_shape(&contest->organs[n], case_number));
    return TG_OK;
}

tg_status tg__contest_measure(tg__contest *contest)
{
    TG_TRY(find_organs(contest));
    if (contest->organ_count && contest->options->regional)
        TG_TRY(tg__parallel("templates", contest->organ_count, make_template, contest));
    if (contest->organ_count)
        TG_TRY(tg__parallel("measuring", contest->cases->len, measure_case, contest));
    for (size_t n = 0; n < contest->organ_count; n++)
        if (memchr(contest->organs[n].present, true, contest->cases->len))
            return TG_OK;
    return tg__fail(TG_ERROR_INPUT, "every reference is empty%s",
                    contest->options->label_count ? tg__worded(" of that label; check --label")
                                                  : "; check the folder");
}
