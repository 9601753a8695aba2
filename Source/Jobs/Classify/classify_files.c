#include "Jobs/Classify/classify_files.h"

#include "Geometry/annotations.h"
#include "Geometry/labels.h"
#include "IO/cases.h"
#include "IO/guard.h"
#include "IO/input.h"

/* The shares of the labelled volume that must survive resampling: all but rounding if the grids
 * have one shape, and otherwise most, as thin strokes gain or lose on other voxels. */
static const double KEPT_OF_SAME_SHAPE = 0.999, KEPT_OF_OTHER_SHAPE = 0.8;

/* Editors save labels cropped to what was painted, or with the axes in another order. */
static tg_status resample_labels(tg_volume **out, const tg_volume *labels, const tg_grid *grid)
{
    g_autoptr(GArray) values = tg__labels_new();
    TG_TRY(tg__labels_add_volume(values, labels));
    TG_TRY(tg_volume_new(out, grid, labels->type));
    double given_mm3 = 0, kept_mm3 = 0;
    for (size_t i = 0; i < MIN(values->len, TG__MOST_CLASSES + 2); i++) {
        float value = (float)g_array_index(values, int64_t, i);
        g_autoptr(tg__mask) own = NULL, moved = NULL;
        TG_TRY(tg__mask_from_labels(&own, labels, (int64_t)value));
        TG_TRY(tg__mask_resample(&moved, own, grid));
        given_mm3 += (double)tg__mask_count(own) * tg__voxel_volume_mm3(&labels->grid);
        kept_mm3 += (double)tg__mask_count(moved) * tg__voxel_volume_mm3(grid);
        for (int64_t row = 0; row < grid->size[1] * grid->size[2]; row++)
            for (int64_t word = 0; word < moved->row_words; word++)
                for (uint64_t bits = moved->words[row * moved->row_words + word]; bits;
                     bits &= bits - 1)
                    tg__volume_store(*out, row * grid->size[0] + 64 * word + __builtin_ctzll(bits),
                                     1, &value);
    }
    /* The same voxels in another place have lost their header; moving them would mislabel all. */
    bool same_shape = memcmp(grid->size, labels->grid.size, sizeof grid->size) == 0;
    if (kept_mm3 < (same_shape ? KEPT_OF_SAME_SHAPE : KEPT_OF_OTHER_SHAPE) * given_mm3)
        return tg__fail(
            TG_ERROR_INPUT,
            "the labels do not lie on the scan (%.0f%% of them fall outside it); save them "
            "with the scan's origin, spacing and axes",
            100 * (1 - kept_mm3 / given_mm3));
    return TG_OK;
}

static tg_status blame(tg_status status, size_t index, void *payload)
{
    const tg_labelled_scan *given = &((const tg__example_cache *)payload)->given[index];
    if (status != TG_ERROR_INPUT)
        return status;
    g_autofree char *name =
        given->scan ? g_strdup_printf("example %zu", index + 1)
                    : g_strdup_printf("%s with %s", given->scan_path, given->labels_path);
    return tg__blame(status, name);
}

static tg_status load(const tg_volume **scan, const tg_volume **labels, size_t index, void *payload)
{
    const tg__example_cache *cache = payload;
    const tg_labelled_scan *given = &cache->given[index];
    tg_volume **held = cache->held[index];
    if (!given->scan && !held[0])
        TG_TRY(tg_volume_read(&held[0], given->scan_path, cache->read));
    if (!given->scan && !held[1]) {
        tg_read_options read;
        TG_TRY(tg__read_options(&read, cache->read));
        read.series = 0;
        TG_TRY(tg_volume_read(&held[1], given->labels_path, &read));
    }
    if (held[0] && held[1])
        tg__share_handedness(held[1], held[0]);
    *scan = given->scan ? given->scan : held[0];
    *labels = held[1] ? held[1] : given->labels;
    if (tg__grids_match(&(*scan)->grid, &(*labels)->grid))
        return TG_OK;
    g_autoptr(tg_volume) moved = NULL;
    TG_TRY(blame(resample_labels(&moved, *labels, &(*scan)->grid), index, payload));
    tg_volume_free(held[1]);
    *labels = held[1] = g_steal_pointer(&moved);
    return TG_OK;
}

static void release(size_t index, void *payload)
{
    for (int i = 0; i < 2; i++)
        g_clear_pointer(&((tg__example_cache *)payload)->held[index][i], tg_volume_free);
}

tg_status tg__example_cache_init(tg__example_cache *cache, const tg_labelled_scan *given,
                                 size_t count, const tg_read_options *read)
{
    *cache = (tg__example_cache){{count, load, release, blame, cache}, given, read, NULL};
    for (size_t i = 0; i < count; i++)
        if (given[i].scan ? !given[i].labels : !given[i].scan_path || !given[i].labels_path)
            return tg__fail(TG_ERROR_ARGUMENT, "example %zu needs both volumes or both paths",
                            i + 1);
    TG_ALLOCATE_ZEROS(cache->held, count);
    return TG_OK;
}

void tg__example_cache_clear(tg__example_cache *cache)
{
    for (size_t i = 0; cache->held && i < cache->examples.count; i++)
        release(i, cache);
    g_free(cache->held);
}

tg_status tg_classifier_train(tg_classifier **out, const tg_labelled_scan *examples, size_t count,
                              const tg_train_options *given)
{
    *out = NULL;
    tg_train_options options;
    g_auto(tg__example_cache) cache = {0};
    TG_TRY(tg__train_options(&options, given));
    TG_TRY(tg__example_cache_init(&cache, examples, count, options.read));
    TG_TRY(tg__train(out, NULL, &cache.examples, &options));
    const tg_classifier_facts *facts = &(*out)->facts;
    for (size_t k = 0; k < facts->class_count; k++)
        if (!facts->samples[k])
            tg__notice("the sample has no voxel of label %" G_GINT64_FORMAT
                       ", so it will never be found; "
                       "--sampling balanced takes some of each",
                       facts->labels[k]);
    return TG_OK;
}

typedef struct destination {
    tg__output *output;
    const char *maps, *extension; /* the folder of the probabilities, with its slash */
} destination;

static tg_status write_map(const destination *d, const tg_volume *volume, const char *folder,
                           const char *name, const char *suffix)
{
    g_autofree char *file = g_strconcat(folder, name, suffix, d->extension, NULL);
    return volume ? tg__blame(tg__volume_write(volume, tg__output_path(d->output, file)), file)
                  : TG_OK;
}

static tg_status classify_file(const destination *d, const char *name,
                               const tg_classifier *classifier, const char *path,
                               const tg_classify_options *options)
{
    g_autoptr(tg_volume) scan = NULL;
    g_auto(tg_classification) result = {0};
    TG_TRY(tg_volume_read(&scan, path, options ? options->read : NULL));
    tg_status status = tg_classify(&result, classifier, scan, options);
    TG_TRY(status == TG_ERROR_INPUT ? tg__blame(status, path) : status);
    g_clear_pointer(&scan, tg_volume_free);
    TG_TRY(write_map(d, result.labels, "", name, ""));
    for (size_t k = 0; k < classifier->facts.class_count; k++) {
        g_autofree char *suffix =
            g_strdup_printf("-probability-%" G_GINT64_FORMAT, classifier->facts.labels[k]);
        TG_TRY(write_map(d, result.probabilities[k], d->maps, name, suffix));
    }
    return write_map(d, result.uncertainty, d->maps, name, "-uncertainty");
}

static tg_status classify_to_folder(const tg_classifier *classifier, const char *const *scans,
                                    const char *folder, const tg_classify_options *options)
{
    g_autoptr(tg__output) output = NULL;
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *const *path = scans; *path; path++)
        if (!g_hash_table_add(names, tg__case_name(*path)))
            return tg__fail(TG_ERROR_ARGUMENT,
                            "%s: another scan has the same name; classify it on its own", *path);
    TG_TRY(tg__output_folder(&output, folder, NULL));
    for (const char *const *path = scans; *path; path++) {
        g_autofree char *name = tg__case_name(*path), *file = g_strconcat(name, ".nrrd", NULL);
        TG_TRY(tg__blame(tg__input_note(*path), *path));
        TG_TRY(tg__output_expect(output, file));
    }
    for (; *scans; scans++) {
        g_autofree char *name = tg__case_name(*scans);
        TG_TRY(classify_file(&(destination){output, "maps/", ".nrrd"}, name, classifier, *scans,
                             options));
    }
    return tg__output_commit(output);
}

tg_status tg_classify_files(const tg_classifier *classifier, const char *const *scans,
                            const char *out, const tg_classify_options *options)
{
    g_autofree char *base = g_path_get_basename(out), *name = tg__case_name(out);
    if (strcmp(base, name) == 0 || g_str_has_suffix(out, "/"))
        return classify_to_folder(classifier, scans, out, options);
    if (!scans[0] || scans[1])
        return tg__fail(TG_ERROR_ARGUMENT, "%s: one file holds one scan's labels; name a folder",
                        out);
    g_autoptr(tg__output) output = NULL;
    const char *staged;
    TG_TRY(tg__output_file(&output, &staged, out));
    TG_TRY(classify_file(&(destination){output, "", base + strlen(name)}, name, classifier,
                         scans[0], options));
    return tg__output_commit(output);
}
