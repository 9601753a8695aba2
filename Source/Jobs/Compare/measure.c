/* Cases are read, measured and let go one by one; only their numbers stay. */
#include "Jobs/Compare/compare.h"

#include "Geometry/labels.h"
#include "IO/files.h"
#include "IO/input.h"
#include "Metrics/consensus.h"
#include "Metrics/territories.h"
#include "Registration/ffd_template.h"

enum {
    LANDMARKS = 1000,             /* on a template: some 40 for each of the most regions */
    MOST_GIVEN_LANDMARKS = 20000, /* more make the clustering slow and the page large */
    TEMPLATE_CASES = 6            /* enough that no one case's quirk shapes the template */
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tg_object, tg_object_clear)

static const char *path_at(const tg__compare_job *cohort, size_t case_number, size_t column)
{
    return ((GPtrArray *)cohort->paths->pdata[case_number])->pdata[column];
}

/* An algorithm that finds nothing may leave a file with nothing in it. */
static tg_status read_object(tg_object *out, const tg__compare_job *cohort, size_t case_number,
                             size_t column)
{
    const char *path = path_at(cohort, case_number, column);
    int64_t size;
    bool hollow = column && tg__file_size(&size, path) == TG_OK && size == 0;
    tg_status status = hollow ? TG_OK : tg_object_read(out, path, cohort->options.read);
    if (hollow || (status == TG_ERROR_INPUT && strstr(tg_last_error(), "has no triangles")))
        return tg_mesh_new(&out->mesh, 0, 0);
    if (status == TG_OK && out->mesh &&
        (cohort->options.every_label || cohort->label_sets->len > 1))
        return tg__fail(TG_ERROR_INPUT, "%s: a mesh has no labels; compare one object at a time",
                        path);
    return status;
}

/* One case's operands for the organs from `first_organ` on: [column][organ]. */
typedef struct case_operands {
    const tg__compare_job *cohort;
    size_t case_number, first_organ, organ_count;
    tg__operand *operands;
    GHashTable *numbers; /* of the segments in the first column that was read, by name */
} case_operands;

static case_operands operands_of(const tg__compare_job *cohort, size_t case_number,
                                 size_t first_organ, size_t count)
{
    return (case_operands){cohort,
                           case_number,
                           first_organ,
                           count,
                           g_new0(tg__operand, (cohort->found.algorithms->len + 1) * count),
                           NULL};
}

static void case_operands_clear(case_operands *c)
{
    for (size_t i = 0; i < (c->cohort->found.algorithms->len + 1) * c->organ_count; i++)
        tg__operand_clear(&c->operands[i]);
    g_free(c->operands);
    g_clear_pointer(&c->numbers, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(case_operands, case_operands_clear)

static tg_status load_column(case_operands *c, size_t column)
{
    tg__operand *operands = c->operands + column * c->organ_count;
    if (!path_at(c->cohort, c->case_number, column) || tg__operand_is_set(operands))
        return TG_OK;
    g_auto(tg_object) object = {0};
    TG_TRY(read_object(&object, c->cohort, c->case_number, column));
    if (object.labels && c->numbers)
        TG_TRY(tg__segments_match(object.labels, c->numbers));
    else if (object.labels)
        c->numbers = tg__segment_numbers(object.labels);
    for (size_t n = 0; n < c->organ_count; n++)
        TG_TRY(tg__blame(tg__operand_init(&operands[n], NULL, &object,
                                          c->cohort->label_sets->pdata[c->first_organ + n]),
                         path_at(c->cohort, c->case_number, column)));
    return TG_OK;
}

static tg_status load_reference(case_operands *c)
{
    const tg__compared *found = &c->cohort->found;
    if (!found->consensus)
        return load_column(c, 0);
    for (size_t column = 1; column <= found->algorithms->len; column++)
        TG_TRY(load_column(c, column));
    for (size_t n = 0; n < c->organ_count; n++) {
        const tg__operand *raters[TG__MOST_ALGORITHMS];
        size_t count = 0;
        for (size_t column = 1; column <= found->algorithms->len; column++)
            if (tg__operand_is_set(&c->operands[column * c->organ_count + n]))
                raters[count++] = &c->operands[column * c->organ_count + n];
        TG_TRY(tg__blame(tg__consensus(&c->operands[n], raters, count),
                         found->cases->pdata[c->case_number]));
    }
    return TG_OK;
}

/* What a first look at a case's reference shows. */
typedef struct survey {
    GArray *labels;
    GHashTable *numbers; /* of its segments, by name; may be NULL */
    tg__hash triangles;  /* empty text unless it is a mesh that could serve as landmarks */
} survey;

typedef struct surveying {
    const tg__compare_job *cohort;
    survey *surveys;
} surveying;

static tg_status survey_case(size_t case_number, void *payload)
{
    const tg__compare_job *cohort = ((surveying *)payload)->cohort;
    survey *s = &((surveying *)payload)->surveys[case_number];
    s->labels = tg__labels_new();
    size_t first = cohort->found.consensus,
           last = cohort->found.consensus ? cohort->found.algorithms->len : 0;
    for (size_t column = first; column <= last; column++) {
        const char *path = path_at(cohort, case_number, column);
        if (!path || !(cohort->options.every_label || (!column && tg_path_is_mesh(path))))
            continue;
        g_auto(tg_object) object = {0};
        TG_TRY(read_object(&object, cohort, case_number, column));
        const tg_mesh *mesh = object.mesh;
        if (mesh && mesh->triangle_count && mesh->vertex_count <= MOST_GIVEN_LANDMARKS)
            s->triangles =
                tg__hash_bytes(mesh->triangles, mesh->triangle_count * sizeof *mesh->triangles);
        if (object.labels && s->numbers)
            TG_TRY(tg__segments_match(object.labels, s->numbers));
        else if (object.labels)
            s->numbers = tg__segment_numbers(object.labels);
        if (object.labels)
            TG_TRY(tg__blame(tg__labels_add_volume(s->labels, object.labels), path));
    }
    return TG_OK;
}

/* Every label is one organ over all the cases, so a name must keep its number. */
static tg_status check_numbers(GHashTable *so_far, GHashTable *numbers, const char *case_name)
{
    GHashTableIter segments;
    g_hash_table_iter_init(&segments, numbers);
    for (void *name, *number; g_hash_table_iter_next(&segments, &name, &number);) {
        void *before = g_hash_table_lookup(so_far, name);
        if (before && number && before != number)
            return tg__fail(TG_ERROR_INPUT,
                            "%s: '%s' has another number than in an earlier case; name each "
                            "segment with --label",
                            case_name, (char *)name);
        g_hash_table_insert(so_far, g_strdup(name), before ? before : number);
    }
    return TG_OK;
}

static tg_status find_organs(tg__compare_job *cohort)
{
    guint cases = cohort->found.cases->len;
    g_autofree survey *surveys = g_new0(survey, cases);
    g_autoptr(GArray) labels = tg__labels_new();
    tg_status status = tg__parallel("reading", cases, survey_case, &(surveying){cohort, surveys});
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool alike = *surveys->triangles.text;
    for (guint c = 0; c < cases; c++) {
        alike = alike && strcmp(surveys[c].triangles.text, surveys->triangles.text) == 0;
        if (surveys[c].numbers && status == TG_OK)
            status = check_numbers(numbers, surveys[c].numbers, cohort->found.cases->pdata[c]);
        g_clear_pointer(&surveys[c].numbers, g_hash_table_unref);
        if (surveys[c].labels) {
            tg__labels_merge(labels, surveys[c].labels);
            g_array_unref(surveys[c].labels);
        }
    }
    TG_TRY(status);
    cohort->found.corresponding = alike;
    tg__label_sets_add_each(cohort->label_sets, labels);
    return tg__compare_add_organs(cohort);
}

/* Registration matches vertices, so it takes a coarse mesh with its triangles split. */
static const tg_mesh *mesh_to_match(const tg__compare_job *cohort, const tg__surface *surface)
{
    return cohort->found.corresponding || !surface->samples->triangle_count ? surface->mesh
                                                                            : surface->samples;
}

/* From the first few cases that have the organ. */
static tg_status make_template(size_t number, void *payload)
{
    const tg__compare_job *cohort = payload;
    const tg__compared *found = &cohort->found;
    tg__organ_template *own = &cohort->templates[number];
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func((GDestroyNotify)tg__anatomy_free);
    size_t cases = found->cases->len, wanted = found->corresponding ? 1 : TEMPLATE_CASES;
    for (size_t i = 0; i < cases && sources->len < wanted; i++) {
        g_auto(case_operands) c = operands_of(cohort, i, number, 1);
        TG_TRY(load_reference(&c));
        if (tg__operand_is_empty(c.operands))
            continue;
        tg__anatomy *source = NULL;
        TG_TRY(tg__operand_add_surface(c.operands));
        TG_TRY(tg__anatomy_new(&source, mesh_to_match(cohort, c.operands->surface), 1, NULL, 0));
        g_ptr_array_add(sources, source);
    }
    if (!sources->len)
        return TG_OK;
    TG_TRY(found->corresponding ? tg__anatomy_copy(&own->template, sources->pdata[0], NULL)
                                : tg__template_new(&own->template, (tg__anatomy **)sources->pdata,
                                                   sources->len, LANDMARKS, TG__ROUGH));
    size_t vertices = own->template->point_count;
    TG_ALLOCATE_ZEROS(own->centres, cases);
    TG_ALLOCATE_ZEROS(found->organs[number].shapes, cases * vertices);
    TG_ALLOCATE_ZEROS(found->organs[number].errors_mm, cases * found->algorithms->len * vertices);
    return TG_OK;
}

static float (*shape_of(const case_operands *c, size_t n))[3]
{
    return c->cohort->found.organs[n].shapes +
           c->case_number * c->cohort->templates[n].template->point_count;
}

static tg_status find_territories(tg__territories **out, const case_operands *c, size_t n)
{
    const tg__anatomy *template = c->cohort->templates[n].template;
    const tg__surface *reference = c->operands[n].surface;
    g_autoptr(tg__anatomy) subject = NULL;
    TG_TRY(tg__anatomy_new(&subject, mesh_to_match(c->cohort, reference), 1, NULL, 0));
    if (c->cohort->found.corresponding && subject->point_count == template->point_count)
        memcpy(shape_of(c, n), subject->points, template->point_count * sizeof *subject->points);
    else
        TG_TRY(tg__template_fit(shape_of(c, n), NULL, template, subject, TG__ROUGH));
    tg_mesh landmarks = tg__part_at(template, 0, shape_of(c, n));
    return tg__territories_new(out, &landmarks, reference);
}

static bool needs_surfaces(const tg__compare_job *cohort)
{
    return cohort->options.regional || cohort->options.convention == TG_CONVENTION_SURFACE;
}

static tg_status measure_result(const case_operands *c, size_t n, size_t algorithm,
                                const tg__territories *territories)
{
    const tg__compare_job *cohort = c->cohort;
    tg__operand *test = &c->operands[(algorithm + 1) * c->organ_count + n];
    tg__organ *organ = &cohort->found.organs[n];
    tg__outcome *outcome = tg__outcome_at(&cohort->found, organ, c->case_number, algorithm);
    bool present = organ->present[c->case_number], found = !tg__operand_is_empty(test);
    if (!present && !found) {
        outcome->state = TG__ABSENT;
        return TG_OK;
    }
    if (needs_surfaces(cohort))
        TG_TRY(tg__operand_add_surface(test));
    tg_score score;
    tg_metrics_options options;
    tg_metrics_options_init(&options);
    options.tolerance_mm = cohort->options.surface_tolerance_mm;
    options.convention = cohort->options.convention;
    options.lesions = cohort->options.lesions;
    g_auto(tg__deviation) of_reference = {0}, of_test = {0};
    TG_TRY(tg__blame(tg__measure(&score, &of_reference, &of_test, &c->operands[n], test, &options),
                     path_at(cohort, c->case_number, algorithm + 1)));
    g_autoptr(json_t) json = tg__json_score(&score);
    tg__outcome_set(outcome, !present ? TG__SPURIOUS : found ? TG__MEASURED : TG__EMPTY, json);
    outcome->lesions = score.lesions;
    if (!territories || !found)
        return TG_OK;
    size_t vertices = cohort->templates[n].template->point_count;
    return tg__territory_errors(organ->errors_mm + (outcome - organ->outcomes) * vertices,
                                territories, &of_reference, &of_test, test->surface);
}

static char *file_name_for(const char *name)
{
    return g_strdelimit(g_strconcat(*name == '.' ? "_" : "", name, NULL), "/", '_');
}

/* A folder that can serve as a reference; with several organs, one for each. */
static tg_status save_consensus(const case_operands *c, size_t n)
{
    const tg__compared *found = &c->cohort->found;
    g_autofree char *organ = file_name_for(found->organ_count > 1 ? found->organs[n].name : "");
    g_autofree char *name = file_name_for(found->cases->pdata[c->case_number]);
    g_autofree char *file =
        g_strconcat("consensus/", organ, *organ ? "/" : "", name, ".nrrd", NULL);
    g_autoptr(tg_volume) volume = NULL;
    TG_TRY(tg__mask_to_volume(&volume, c->operands[n].mask));
    return tg__volume_write(volume, tg__output_path(c->cohort->output, file));
}

static tg_status prepare_reference(tg__territories **territories, case_operands *c, size_t n)
{
    const tg__compare_job *cohort = c->cohort;
    bool present = !tg__operand_is_empty(&c->operands[n]);
    cohort->found.organs[n].present[c->case_number] = present;
    if (cohort->options.save_consensus)
        TG_TRY(save_consensus(c, n));
    if (needs_surfaces(cohort))
        TG_TRY(tg__operand_add_surface(&c->operands[n]));
    return cohort->templates[n].template && present && c->operands[n].surface
               ? find_territories(territories, c, n)
               : TG_OK;
}

static tg_status centre_shape(const case_operands *c, size_t n)
{
    const tg__organ_template *own = &c->cohort->templates[n];
    own->centres[c->case_number] = tg__points_centre(shape_of(c, n), own->template->point_count);
    return tg__template_centre(shape_of(c, n), own->template);
}

static tg_status measure_case(size_t case_number, void *payload)
{
    const tg__compare_job *cohort = payload;
    size_t count = cohort->found.organ_count;
    g_auto(case_operands) c = operands_of(cohort, case_number, 0, count);
    g_autoptr(GPtrArray) territories =
        g_ptr_array_new_with_free_func((GDestroyNotify)tg__territories_free);
    g_ptr_array_set_size(territories, (gint)count);
    TG_TRY(load_reference(&c));
    for (size_t n = 0; n < count; n++)
        TG_TRY(prepare_reference((tg__territories **)&territories->pdata[n], &c, n));
    for (size_t a = 0; a < cohort->found.algorithms->len; a++) {
        TG_TRY(load_column(&c, a + 1));
        for (size_t n = 0; n < count && path_at(cohort, case_number, a + 1); n++) {
            TG_TRY(measure_result(&c, n, a, territories->pdata[n]));
            tg__operand_clear(&c.operands[(a + 1) * count + n]);
        }
    }
    for (size_t n = 0; n < count; n++)
        if (territories->pdata[n])
            TG_TRY(centre_shape(&c, n));
    return TG_OK;
}

tg_status tg__compare_measure(tg__compare_job *cohort)
{
    const tg__compared *found = &cohort->found;
    TG_TRY(find_organs(cohort));
    if (found->organ_count && cohort->options.regional)
        TG_TRY(tg__parallel("templates", found->organ_count, make_template, cohort));
    if (found->organ_count)
        TG_TRY(tg__parallel("measuring", found->cases->len, measure_case, cohort));
    for (size_t n = 0; n < MAX(found->organ_count, 1); n++) {
        if (n < found->organ_count && memchr(found->organs[n].present, true, found->cases->len))
            continue;
        if (n < found->organ_count && *((tg__label_set *)cohort->label_sets->pdata[n])->words &&
            !cohort->options.every_label)
            return tg__fail(TG_ERROR_INPUT,
                            "every reference is empty of the label %s; check --label",
                            found->organs[n].name);
        if (found->organ_count <= 1)
            return tg__fail(TG_ERROR_INPUT, "every reference is empty; check the folder");
    }
    return TG_OK;
}
