/* An analysis from a file and to files. */
#include "Jobs/Analyse/analysis.h"

#include "IO/files.h"

static json_t *results_of(const tg_analysis *a)
{
    json_t *results = tg__results_new("analyse"),
           *provenance = json_object_get(results, "provenance");
    json_object_set_new(provenance, "input", tg__json_text(a->found.name));
    json_object_set_new(provenance, "input_xxh128", tg__json_text(a->file_hash));
    if (a->volume)
        tg__withhold_identifiers(provenance, a->volume->identifiers);
    tg__json_add_analysis(results, &a->found);
    return results;
}

char *tg_analysis_json(const tg_analysis *analysis)
{
    g_autoptr(json_t) results = results_of(analysis);
    return tg__json_dump(results);
}

char *tg_analysis_summary(const tg_analysis *analysis)
{
    return tg__analysis_summary(&analysis->found);
}

static tg_status write_surface(tg__output *output, const tg_analysis *a)
{
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, a->surface->vertex_count);
    if (a->thickness)
        tg__thickness_on_surface(values, a->thickness, a->surface);
    return tg__vtp_write(a->surface, &(tg__array){.name = "thickness_mm", .values = values},
                         a->thickness ? 1 : 0, tg__output_path(output, "surface.vtp"));
}

static tg_status write_volumes(tg__output *output, const tg_analysis *a)
{
    const struct {
        const char *name;
        const tg__mask *mask;
        const tg_volume *map;
    } files[] = {{"mask.nrrd", .mask = a->mask},
                 {"region.nrrd", .mask = a->region},
                 {"thickness.nrrd", .map = a->thickness},
                 {"separation.nrrd", .map = a->separation}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(tg_volume) labels = NULL;
        if (files[i].mask)
            TG_TRY(tg__mask_to_volume(&labels, files[i].mask));
        if (labels || files[i].map)
            TG_TRY(tg__volume_write(labels ? labels : files[i].map,
                                    tg__output_path(output, files[i].name)));
    }
    return TG_OK;
}

static tg_status write_all(tg__output *output, const tg_analysis *a)
{
    g_autoptr(json_t) results = results_of(a);
    g_auto(tg__analysis_views) views = {0};
    TG_TRY(write_surface(output, a));
    if (a->saves_volumes)
        TG_TRY(write_volumes(output, a));
    TG_TRY(tg__write_analysis_tables(output, &a->found));
    TG_TRY(tg__analysis_views_make(&views, a));
    TG_TRY(tg__write_analysis_page(output, &a->found, &views, results));
    TG_TRY(tg__results_write(output, results));
    return tg__output_commit(output);
}

tg_status tg_analysis_write(const tg_analysis *analysis, const char *folder)
{
    g_autoptr(tg__output) output = NULL;
    TG_TRY(tg__output_folder(&output, folder, "analyse"));
    return tg__blame(write_all(output, analysis), folder);
}

tg_status tg_analyse_file(tg_analysis **out, const char *path, const char *folder,
                          const tg_analyse_options *given)
{
    *out = NULL;
    tg_analyse_options options;
    tg_segment_options segment;
    g_autoptr(tg__output) output = NULL;
    TG_TRY(tg__analyse_options(&options, &segment, given));
    if (folder)
        TG_TRY(tg__output_folder(&output, folder, "analyse"));
    g_autoptr(tg_analysis) a = g_new0(tg_analysis, 1);
    tg__hash hash;
    if (tg_path_is_mesh(path)) {
        TG_TRY(tg__mesh_read_as_drawn(&a->drawn, path, options.read));
        TG_TRY(tg__hash_file(&hash, path));
    } else {
        TG_TRY(tg_volume_read(&a->owned_volume, path, options.read));
        a->volume = a->owned_volume;
        hash = tg__hash_volume(a->volume);
    }
    a->found.name = g_path_get_basename(path);
    a->file_hash = g_strdup(hash.text);
    TG_TRY(tg__blame(tg__analysis_run(a, &options), path));
    if (folder)
        TG_TRY(tg__blame(write_all(output, a), folder));
    *out = g_steal_pointer(&a);
    return TG_OK;
}
