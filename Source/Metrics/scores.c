/* A pair of objects, scored for each set of labels that the options name. */
#include "Geometry/labels.h"
#include "Metrics/measure.h"

struct tg_scores {
    GArray *each; /* of tg_score */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_scores, tg_scores_free)

static void clear_score(void *item)
{
    tg_score *score = item;
    g_free(score->name);
    g_free(score->lesions);
}

void tg_scores_free(tg_scores *scores)
{
    if (scores)
        g_array_unref(scores->each);
    g_free(scores);
}

const tg_score *tg_scores_at(const tg_scores *scores, size_t index)
{
    return index < scores->each->len ? &g_array_index(scores->each, tg_score, index) : NULL;
}

typedef struct side {
    const tg_object *object;
    const tg__label_set *set;
    bool needs_surface;
    tg__operand *operand;
    bool *known; /* for each of the set's words */
} side;

static tg_status prepare_side(size_t index, void *payload)
{
    const side *s = (side *)payload + index;
    TG_TRY(tg__operand_init(s->operand, s->known, s->object, s->set));
    return s->needs_surface ? tg__operand_add_surface(s->operand) : TG_OK;
}

static tg_status score_set(tg_score *out, const tg_object *reference, const tg_object *test,
                           const tg__label_set *set, const tg_metrics_options *options,
                           bool must_be_known)
{
    if (!reference->labels == !reference->mesh || !test->labels == !test->mesh)
        return tg__fail(TG_ERROR_ARGUMENT, "an object is either a label volume or a mesh");
    g_auto(tg__operand) first = {0}, second = {0};
    g_auto(tg__deviation) of_reference = {0}, of_test = {0};
    size_t words = g_strv_length(set->words);
    g_autofree bool *known = g_new0(bool, 2 * words + 1);
    bool needs_surface = options->convention == TG_CONVENTION_SURFACE;
    side sides[] = {{reference, set, needs_surface, &first, known},
                    {test, set, needs_surface, &second, known + words}};
    TG_TRY(tg__parallel(NULL, 2, prepare_side, sides));
    for (size_t i = 0; i < words && must_be_known; i++)
        if (!known[i] && !known[words + i])
            return tg__fail(TG_ERROR_INPUT,
                            "neither the reference nor the test object has the label '%s'; "
                            "check --label",
                            set->words[i]);
    return tg__measure(out, &of_reference, &of_test, &first, &second, options);
}

static tg_status resolve_options(tg_metrics_options *out, GPtrArray *sets,
                                 const tg_metrics_options *given)
{
    TG_TRY(tg__options_copy(out, given, tg_metrics_option_table()));
    TG_TRY(tg__check_tolerance(out->tolerance_mm, out->percentile));
    g_autofree char *label = g_strdup_printf("%" G_GINT64_FORMAT, out->label);
    return tg__label_sets_add(sets, label);
}

tg_status tg_measure(tg_metrics *out, const tg_object *reference, const tg_object *test,
                     const tg_metrics_options *given)
{
    tg_metrics_options options;
    g_autoptr(GPtrArray) sets = tg__label_sets_new();
    TG_TRY(resolve_options(&options, sets, given));
    options.lesions = false;
    tg_score score;
    TG_TRY(score_set(&score, reference, test, sets->pdata[0], &options, false));
    *out = score.metrics;
    return TG_OK;
}

static tg_status list_labels(GArray *labels, const tg_object *reference, const tg_object *test)
{
    if (reference->labels)
        TG_TRY(tg__labels_add_volume(labels, reference->labels));
    return test->labels ? tg__labels_add_volume(labels, test->labels) : TG_OK;
}

/* Probabilities or grey values would otherwise be taken for one object, wherever they are not 0. */
static tg_status check_labels(const tg_volume *volume)
{
    g_autoptr(GArray) labels = tg__labels_new();
    if (volume && volume->type != TG_UINT8)
        TG_TRY(tg__labels_add_volume(labels, volume));
    if (labels->len && g_array_index(labels, int64_t, 0) < 0)
        return tg__fail(TG_ERROR_INPUT,
                        "it has negative values, so it is a scan and not labels; segment it first");
    return TG_OK;
}

/* The first of several sets is all of them together. */
static tg_status add_named_sets(GPtrArray *sets, const char *const *texts)
{
    g_ptr_array_set_size(sets, 0);
    for (const char *const *text = texts; *text; text++)
        TG_TRY(tg__label_sets_add(sets, *text));
    if (sets->len == 1)
        return TG_OK;
    g_autoptr(GPtrArray) words = g_ptr_array_new(), together = tg__label_sets_new();
    bool has_all = false;
    for (guint i = 0; i < sets->len; i++) {
        char **word = ((tg__label_set *)sets->pdata[i])->words;
        for (has_all = has_all || !*word; *word; word++)
            if (!g_ptr_array_find_with_equal_func(words, *word, g_str_equal, NULL))
                g_ptr_array_add(words, *word);
    }
    g_ptr_array_add(words, NULL);
    g_autofree char *text = has_all ? NULL : g_strjoinv(",", (char **)words->pdata);
    TG_TRY(tg__label_sets_add(together, text));
    g_ptr_array_insert(sets, 0, g_ptr_array_steal_index(together, 0));
    return TG_OK;
}

tg_status tg_score_objects(tg_scores **out, const tg_object *reference, const tg_object *test,
                           const tg_metrics_options *given)
{
    *out = NULL;
    tg_metrics_options options;
    g_autoptr(GPtrArray) sets = tg__label_sets_new();
    g_autoptr(GArray) labels = tg__labels_new();
    TG_TRY(resolve_options(&options, sets, given));
    bool has_sets = options.label_sets && *options.label_sets;
    if (options.every_label && (has_sets || options.label))
        return tg__fail(TG_ERROR_ARGUMENT, "give either --label or --every-label");
    TG_TRY(tg__blame(check_labels(reference->labels), "the reference"));
    TG_TRY(tg__blame(check_labels(test->labels), "the test object"));
    if (has_sets)
        TG_TRY(add_named_sets(sets, options.label_sets));
    if (options.every_label)
        TG_TRY(list_labels(labels, reference, test));
    tg__label_sets_add_each(sets, labels);
    g_autoptr(tg_scores) scores = g_new(tg_scores, 1);
    scores->each = g_array_new(false, true, sizeof(tg_score));
    g_array_set_clear_func(scores->each, clear_score);
    g_array_set_size(scores->each, sets->len);
    for (guint i = 0; i < sets->len; i++) {
        const tg__label_set *set = sets->pdata[i];
        tg_score *score = &g_array_index(scores->each, tg_score, i);
        TG_TRY(tg__progress("measuring", (double)i / sets->len));
        TG_TRY(score_set(score, reference, test, set, &options, true));
        score->name = g_strdup(set->name);
    }
    *out = g_steal_pointer(&scores);
    return TG_OK;
}

tg_status tg_labels_list(int64_t **out, size_t *count, const tg_object *reference,
                         const tg_object *test)
{
    *out = NULL;
    g_autoptr(GArray) all = tg__labels_new();
    TG_TRY(list_labels(all, reference, test));
    *out = g_array_steal(all, count);
    return TG_OK;
}

void tg_labels_free(int64_t *labels)
{
    g_free(labels);
}
