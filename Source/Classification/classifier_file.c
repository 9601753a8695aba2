/* A line that names the format, a line with the XXH128 of the rest, then a little-endian GVariant.
 */
#include "Classification/classifier.h"

#include "IO/files.h"
#include "IO/input.h"
#include "IO/output.h"

#define MAGIC "tomogauge classifier "
enum {
    FORMAT = 1,
    HEADER = sizeof MAGIC "1\n" - 1 + sizeof(tg__hash),
    MOST_BYTES = 1 << 29
};

/* A fixed array in a classifier. */
typedef struct part {
    const char *name, *type;
    void *data;
    size_t count, size;
} part;

#define PART(name, type, array, count)                                                             \
    (part)                                                                                         \
    {                                                                                              \
        name, type, array, count, sizeof *(array)                                                  \
    }

enum {
    MOST_PARTS = 20
};

static size_t list_parts(part *out, tg_classifier *c)
{
    tg_classifier_facts *f = &c->facts;
    part parts[] = {PART("labels", "x", f->labels, f->class_count),
                    PART("samples", "x", f->samples, f->class_count),
                    PART("held_out_jaccard", "d", f->held_out_jaccard, f->class_count),
                    PART("held_out_accuracy", "d", &f->held_out_accuracy, 1),
                    PART("smoothing_mm", "d", &f->smoothing_mm, 1),
                    PART("importance", "d", f->importance, f->feature_count),
                    PART("voxel_mm", "d", &c->voxel_mm, 1),
                    PART("grey_low", "d", &c->profile.low, 1),
                    PART("grey_high", "d", &c->profile.high, 1),
                    PART("grey_shares", "d", c->profile.shares, TG__PROFILE_BINS),
                    PART("normalise", "b", &c->normalise, 1),
                    PART("connected", "b", c->connected, f->class_count),
                    PART("weights", "d", c->weights, f->class_count),
                    PART("centres", "u", c->centres, f->feature_count),
                    PART("gains", "u", c->gains, f->feature_count),
                    PART("roots", "u", (uint32_t *)c->roots->data, c->roots->len),
                    PART("nodes", "(uu)", (tg__tree_node *)c->nodes->data, c->nodes->len),
                    PART("leaves", "y", (uint8_t *)c->leaves->data, c->leaves->len),
                    PART("terms", "d", (double *)c->terms->data, c->terms->len)};
    memcpy(out, parts, sizeof parts);
    return G_N_ELEMENTS(parts);
}

static GString *header_for(const char *body, size_t size)
{
    GString *header = g_string_new(NULL);
    g_string_printf(header, MAGIC "%d\n%s\n", FORMAT, tg__hash_bytes(body, size).text);
    return header;
}

GBytes *tg__classifier_bytes(const tg_classifier *classifier)
{
    const tg__feature_set *set = &classifier->set;
    part parts[MOST_PARTS];
    GVariantBuilder builder;
    g_variant_builder_init(&builder, G_VARIANT_TYPE_VARDICT);
    g_variant_builder_add(&builder, "{sv}", "learner",
                          g_variant_new_string(tg_learner_name(classifier->facts.learner)));
    g_variant_builder_add(
        &builder, "{sv}", "features",
        g_variant_new("(bbbd)", set->multiscale, set->position, set->direction, set->scale_mm));
    for (size_t i = 0, count = list_parts(parts, (tg_classifier *)classifier); i < count; i++)
        g_variant_builder_add(&builder, "{sv}", parts[i].name,
                              g_variant_new_fixed_array(G_VARIANT_TYPE(parts[i].type),
                                                        parts[i].data, parts[i].count,
                                                        parts[i].size));
    g_autoptr(GVariant) all = g_variant_ref_sink(g_variant_builder_end(&builder));
    const char *body = g_variant_get_data(all);
    GString *file = header_for(body, g_variant_get_size(all));
    return g_string_free_to_bytes(g_string_append_len(file, body, (gssize)g_variant_get_size(all)));
}

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

tg_status tg_classifier_write(const tg_classifier *classifier, const char *path)
{
    g_autoptr(GBytes) bytes = tg__classifier_bytes(classifier);
    g_autoptr(tg__output) output = NULL;
    const char *staged;
    TG_TRY(tg__output_file(&output, &staged, path));
    TG_TRY(tg__write_bytes(staged, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)));
    return tg__output_commit(output);
}

static size_t length_of(GVariant *all, const char *name)
{
    g_autoptr(GVariant) value = g_variant_lookup_value(all, name, G_VARIANT_TYPE_ARRAY);
    return value ? g_variant_n_children(value) : 0;
}

static bool take_part(const part *p, GVariant *all)
{
    g_autofree char *type = g_strconcat("a", p->type, NULL);
    g_autoptr(GVariant) value = g_variant_lookup_value(all, p->name, G_VARIANT_TYPE(type));
    gsize count = 0;
    const void *data = value ? g_variant_get_fixed_array(value, &count, p->size) : NULL;
    if (data && count == p->count)
        memcpy(p->data, data, count * p->size);
    return value && count == p->count;
}

static tg_classifier *take_classifier(GVariant *all)
{
    const char *name;
    gboolean flags[3];
    double scale_mm;
    tg_learner learner = 0;
    if (!g_variant_is_normal_form(all) || !g_variant_lookup(all, "learner", "&s", &name) ||
        !g_variant_lookup(all, "features", "(bbbd)", &flags[0], &flags[1], &flags[2], &scale_mm))
        return NULL;
    while (tg_learner_name(learner) && strcmp(tg_learner_name(learner), name) != 0)
        learner++;
    g_autoptr(tg_classifier) c =
        tg__classifier_new(learner, &(tg__feature_set){flags[0], flags[1], flags[2], scale_mm});
    c->facts.class_count = length_of(all, "labels");
    g_array_set_size(c->roots, length_of(all, "roots"));
    g_array_set_size(c->nodes, length_of(all, "nodes"));
    g_array_set_size(c->leaves, length_of(all, "leaves"));
    g_array_set_size(c->terms, length_of(all, "terms"));
    bool sound = tg_learner_name(learner) && c->facts.class_count >= 2 &&
                 c->facts.class_count <= TG__MOST_CLASSES;
    part parts[MOST_PARTS];
    for (size_t i = 0, count = list_parts(parts, c); sound && i < count; i++)
        sound = take_part(&parts[i], all);
    return sound ? g_steal_pointer(&c) : NULL;
}

static bool trees_are_sound(const tg_classifier *c)
{
    bool is_forest = c->facts.learner == TG_LEARNER_FOREST;
    bool sound = is_forest ? c->roots->len && c->roots->len % TG__FOLDS == 0 &&
                                 c->roots->len <= TG__MOST_TREES
                           : c->roots->len == 1;
    for (size_t t = 0; t < c->roots->len; t++)
        sound = sound && g_array_index(c->roots, uint32_t, t) < c->nodes->len;
    for (size_t i = 0; i < c->nodes->len; i++) {
        tg__tree_node node = g_array_index(c->nodes, tg__tree_node, i);
        size_t feature = (uint8_t)node.link, next = node.link >> 8;
        sound = sound && (!is_forest || fabsf(node.threshold) <= 128) &&
                (feature == TG__LEAF
                     ? (next + 1) * c->facts.class_count <= c->leaves->len
                     : feature < c->facts.feature_count && next > i && next + 1 < c->nodes->len);
    }
    return sound;
}

static bool is_sound(const tg_classifier *c)
{
    const tg_classifier_facts *f = &c->facts;
    bool sound = c->voxel_mm > 0 && isfinite(c->voxel_mm) && c->set.scale_mm >= c->voxel_mm / 2 &&
                 c->set.scale_mm <= 16 * c->voxel_mm && f->smoothing_mm >= 0 &&
                 f->smoothing_mm <= 64 * c->voxel_mm && c->profile.high > c->profile.low &&
                 isfinite(c->profile.high - c->profile.low);
    for (size_t k = 0; k < f->class_count; k++)
        sound = sound && c->weights[k] > 0 && c->weights[k] < 1e6 && f->labels[k] > -(1 << 24) &&
                f->labels[k] < 1 << 24 && (!k || f->labels[k] > f->labels[k - 1]);
    for (size_t i = 0; i < f->feature_count; i++)
        sound = sound && fabsf(c->centres[i]) < 1e12F && fabsf(c->gains[i]) < 1e12F;
    if (f->learner == TG_LEARNER_FOREST || f->learner == TG_LEARNER_C45)
        return sound && trees_are_sound(c);
    return sound && c->terms->len == f->class_count * (1 + 2 * f->feature_count);
}

static tg_status read_classifier(tg_classifier **out, const char *path)
{
    g_autoptr(GBytes) file = NULL;
    TG_TRY(tg__file_map(&file, path));
    size_t size;
    const char *text = g_bytes_get_data(file, &size);
    char header[HEADER + 1] = {0};
    if (size)
        memcpy(header, text, MIN(size, HEADER));
    if (!g_str_has_prefix(header, MAGIC) || size > MOST_BYTES)
        return tg__fail(TG_ERROR_INPUT,
                        "it is not a classifier; 'tomogauge classify train' makes one");
    long format = strtol(header + strlen(MAGIC), NULL, 10);
    if (format > FORMAT)
        return tg__fail(
            TG_ERROR_INPUT,
            "the classifier has format %ld, and this release reads up to %d; update Tomogauge",
            format, FORMAT);
    g_autoptr(GString) expected = size > HEADER ? header_for(text + HEADER, size - HEADER) : NULL;
    if (expected && strcmp(header, expected->str) == 0) {
        g_autoptr(GBytes) body = g_bytes_new(text + HEADER, size - HEADER);
        g_autoptr(GVariant) all =
            g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARDICT, body, false));
        *out = take_classifier(all);
    }
    if (*out && is_sound(*out))
        return TG_OK;
    g_clear_pointer(out, tg_classifier_free);
    return tg__fail(TG_ERROR_INPUT, "the classifier is damaged; copy it or train it again");
}

tg_status tg_classifier_read(tg_classifier **out, const char *path)
{
    *out = NULL;
    return tg__blame(read_classifier(out, path), path);
}
