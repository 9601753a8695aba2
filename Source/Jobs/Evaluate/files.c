/* An evaluation from files and to files. */
#include "Jobs/Evaluate/dimensions.h"

#include "IO/Dicom/write.h"
#include "Report/porosity.h"

static json_t *results_of(const tg_evaluation *e)
{
    json_t *results = tg__results_new("evaluate"),
           *provenance = json_object_get(results, "provenance");
    json_object_update_new(provenance, json_deep_copy(e->inputs));
    tg__withhold_identifiers(provenance, e->reference_identifiers);
    if (e->findings.scan)
        tg__withhold_identifiers(provenance, e->findings.scan->identifiers);
    tg__json_add_findings(results, &e->findings);
    json_object_set_new(results, "seconds", json_copy(e->seconds));
    return results;
}

char *tg_evaluation_json(const tg_evaluation *evaluation)
{
    g_autoptr(json_t) results = results_of(evaluation);
    return tg__json_dump(results);
}

/* With NaN where it was not measured. */
static tg_status write_deviation(tg__output *output, const char *name, const tg__side *side)
{
    const tg__deviation *deviation = &side->deviation;
    g_autofree float *values = NULL;
    TG_ALLOCATE(values, deviation->count);
    for (size_t v = 0; v < deviation->count; v++)
        values[v] = deviation->areas_mm2[v] > 0 ? deviation->distances_mm[v] : NAN;
    const tg__array arrays[] = {{.name = "deviation_mm", .values = values},
                                {.name = "uncertainty_mm", .values = side->uncertainty_mm}};
    return tg__vtp_write(side->mesh, arrays, side->uncertainty_mm ? 2 : 1,
                         tg__output_path(output, name));
}

static tg_status write_mask(tg__output *output, const tg_volume *scan, const char *name,
                            const tg__mask *mask)
{
    g_autoptr(tg_volume) volume = NULL;
    g_autofree char *file = g_strconcat("masks/", name, ".nrrd", NULL);
    TG_TRY(tg__mask_to_volume_on(&volume, mask, &scan->grid));
    return tg__volume_write(volume, tg__output_path(output, file));
}

static tg_status write_foreign(tg__output *output, const tg_volume *scan, const tg__ct_part *part)
{
    g_autoptr(tg__mask) none = NULL;
    if (!part->foreign)
        TG_TRY(tg__mask_new(&none, &part->segmented->mask->grid));
    return write_mask(output, scan, "foreign", none ? none : part->foreign);
}

static tg_status write_saved(tg__output *output, const tg_evaluation *e)
{
    const tg_evaluate_options *options = &e->findings.options;
    const tg_volume *scan = e->findings.scan;
    for (size_t i = 0; i < options->method_count; i++) {
        const tg__measurement *source = e->measurements[i].source;
        const char *name = tg_method_name(options->methods[i]);
        g_autofree char *file = g_strconcat("surfaces/", name, ".vtp", NULL);
        if (options->save & TG_SAVE_MASKS)
            TG_TRY(write_mask(output, scan, name, e->measurements[i].part.segmented->mask));
        if (options->save & TG_SAVE_SURFACES && source->specimen)
            TG_TRY(write_deviation(output, file, &source->comparison.part));
    }
    if (options->save & TG_SAVE_MASKS && e->findings.porosity && e->findings.porosity->pore_voxels)
        TG_TRY(write_mask(output, scan, "pores", e->findings.porosity->pore_voxels));
    if (options->save & TG_SAVE_MASKS && e->setup.footprint.inside)
        TG_TRY(write_mask(output, scan, "reference", e->setup.footprint.inside));
    if (options->save & TG_SAVE_MASKS)
        TG_TRY(write_foreign(output, scan, &e->measurements[0].part));
    if (options->save & TG_SAVE_SURFACES && e->measurements[0].specimen)
        TG_TRY(write_deviation(output, "surfaces/reference.vtp",
                               &e->measurements[0].comparison.nominal));
    return TG_OK;
}

static tg_status write_dicom(tg__output *output, const tg_evaluation *e,
                             const tg_dicom_source *source)
{
    const tg__measurement *m = &e->measurements[0];
    const tg__porosity *porosity = e->findings.porosity;
    g_autoptr(tg_volume) mask = NULL;
    g_autoptr(tg__mask) material = NULL;
    TG_TRY(tg__mask_copy(&material, m->part.segmented->mask));
    if (porosity && porosity->pore_voxels)
        tg__mask_combine(material, TG__AND_NOT, porosity->pore_voxels);
    TG_TRY(tg__mask_to_volume_on(&mask, material, &e->findings.scan->grid));
    TG_TRY(tg__dicom_write_segmentation(mask, source,
                                        tg__output_path(output, "dicom/segmentation.dcm")));
    if (!m->specimen)
        return TG_OK;
    return tg__dicom_write_surface(m->specimen->surface->mesh, source,
                                   tg__output_path(output, "dicom/surface.dcm"));
}

enum chore {
    SAVED_FILES,
    SCAN_HASH,
    FIRST_PICTURE
};

typedef struct writing {
    const tg_evaluation *e;
    tg__output *output;
    tg__illustrator *illustrator;
    tg__hash scan_hash;
    json_t *results;
} writing;

static tg_status do_chore(size_t chore, void *payload)
{
    writing *job = payload;
    if (chore >= FIRST_PICTURE)
        return tg__illustrator_run(job->illustrator, chore - FIRST_PICTURE);
    if (chore == SAVED_FILES)
        return write_saved(job->output, job->e);
    if (job->e->findings.scan)
        job->scan_hash = tg__hash_volume(job->e->findings.scan);
    return TG_OK;
}

static tg_status write_page_or_surface(size_t task, void *payload)
{
    const writing *job = payload;
    const tg__measurement *first = &job->e->measurements[0];
    if (task == 0)
        return tg__write_evaluation_page(job->output, &job->e->findings,
                                         tg__illustrator_result(job->illustrator), job->results);
    if (!first->specimen)
        return TG_OK;
    return write_deviation(job->output, "surface.vtp", &first->comparison.part);
}

static tg_status write_all(tg__output *output, const tg_evaluation *e)
{
    double start = tg__seconds();
    g_autoptr(tg__illustrator) illustrator = NULL;
    size_t pictures;
    TG_TRY(tg__illustrator_new(&illustrator, &pictures, e));
    writing job = {e, output, .illustrator = illustrator};
    TG_TRY(tg__parallel("writing", FIRST_PICTURE + pictures, do_chore, &job));
    tg_transform pose = e->findings.alignment.reference_to_scan;
    if (e->reference_path)
        pose = tg_pose_of_file(&pose, e->reference_path, e->options->read);
    TG_TRY(tg__transform_write(&pose, tg__output_path(output, "reference_to_scan.tfm")));
    g_autoptr(json_t) results = results_of(e);
    if (e->findings.scan)
        json_object_set_new(json_object_get(results, "provenance"), "scan_xxh128",
                            json_string(job.scan_hash.text));
    TG_TRY(tg__write_evaluation_tables(output, results));
    if (e->findings.porosity)
        TG_TRY(tg__write_pore_tables(output, e->findings.porosity));
    TG_TRY(tg__write_dimensions(output, &e->findings));
    job.results = results;
    TG_TRY(tg__parallel(NULL, 2, write_page_or_surface, &job));
    tg__json_set_number(json_object_get(results, "seconds"), "write", tg__seconds() - start);
    TG_TRY(tg__results_write(output, results));
    return tg__output_commit(output);
}

tg_status tg_evaluation_write(const tg_evaluation *evaluation, const char *folder)
{
    g_autoptr(tg__output) output = NULL;
    if (evaluation->findings.options.save & TG_SAVE_DICOM)
        return tg__fail(TG_ERROR_ARGUMENT,
                        "DICOM results need the scan's files; use tg_evaluate_files");
    TG_TRY(tg__output_folder(&output, folder, "evaluate"));
    return tg__blame(write_all(output, evaluation), folder);
}

static tg_status read_input(tg__input *out, tg_evaluation *e, const char *path, bool is_reference)
{
    g_autofree char *name = g_path_get_basename(path);
    json_object_set_new(e->inputs, is_reference ? "reference" : "scan", tg__json_text(name));
    TG_TRY(tg__input_read(out, path, e->options->read, is_reference));
    tg__hash hash;
    if (out->mesh)
        TG_TRY(tg__hash_file(&hash, path));
    else if (is_reference)
        hash = tg__hash_volume(out->volume);
    if (out->mesh || is_reference)
        json_object_set_new(e->inputs, is_reference ? "reference_xxh128" : "scan_xxh128",
                            json_string(hash.text));
    tg__evaluation_lap(e, is_reference ? "read_reference" : "read_scan");
    return TG_OK;
}

static tg_status read_nominal(tg_evaluation *e, const char *path)
{
    g_auto(tg__input) reference = {0};
    TG_TRY(read_input(&reference, e, path, true));
    e->reference_path = g_strdup(path);
    if (reference.volume)
        e->reference_identifiers = g_strdupv(reference.volume->identifiers);
    TG_TRY(tg__blame(tg__nominal_of_input(&e->nominal, &reference, e->options), path));
    tg__evaluation_lap(e, "reference");
    TG_TRY(tg__prepare_dimensions(e->nominal, e->options));
    tg__evaluation_lap(e, "features");
    if (!e->options->plan)
        return TG_OK;
    g_autofree char *name = g_path_get_basename(e->options->plan);
    tg__hash hash;
    TG_TRY(tg__hash_file(&hash, e->options->plan));
    json_object_update_new(
        e->inputs, json_pack("{so ss}", "plan", tg__json_text(name), "plan_xxh128", hash.text));
    return TG_OK;
}

tg_status tg_evaluate_files(tg_evaluation **out, const char *scan_path, const char *reference_path,
                            const char *folder, const tg_evaluate_options *options)
{
    *out = NULL;
    g_autoptr(tg_evaluation) e = NULL;
    g_autoptr(tg__output) output = NULL;
    g_autoptr(tg_dicom_source) source = NULL;
    TG_TRY(tg__evaluation_new(&e, options));
    if (folder)
        TG_TRY(tg__output_folder(&output, folder, "evaluate"));
    TG_TRY(read_nominal(e, reference_path));
    if (folder && e->options->save & TG_SAVE_DICOM)
        TG_TRY(tg_dicom_source_open(&source, scan_path, e->options->read));
    TG_TRY(read_input(&e->measured, e, scan_path, false));
    TG_TRY(tg__blame(tg__evaluation_run(e), scan_path));
    if (source)
        TG_TRY(write_dicom(output, e, source));
    if (folder)
        TG_TRY(tg__blame(write_all(output, e), folder));
    *out = g_steal_pointer(&e);
    return TG_OK;
}
