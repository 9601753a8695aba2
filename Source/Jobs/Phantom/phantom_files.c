#include "tomogauge/phantom.h"

#include "Core/options.h"
#include "IO/Dicom/write.h"
#include "Report/json.h"
#include "Simulation/materials.h"

tg_status tg_phantom_write(const tg_mesh *reference, const tg_phantom_options *options,
                           const char *folder)
{
    tg_phantom_options copy;
    TG_TRY(tg__options_copy(&copy, options, tg_phantom_option_table()));
    options = &copy;
    g_autoptr(tg__output) output = NULL;
    g_autoptr(tg_volume) scan = NULL;
    tg_transform pose;
    TG_TRY(tg__output_folder(&output, folder, "phantom"));
    TG_TRY(tg_phantom_scan(&scan, &pose, reference, options));
    TG_TRY(tg__dicom_series_write(output, "dicom", scan));
    TG_TRY(tg__mesh_write(reference, tg__output_path(output, "reference.stl")));
    TG_TRY(tg__transform_write(&pose, tg__output_path(output, "reference_to_scan.tfm")));

    g_autoptr(json_t) truth = json_pack(
        "{sb so sI sb sb}", "simulated", true, "reference_to_scan", tg__json_transform(&pose),
        "seed", (json_int_t)options->seed, "holder", options->holder, "padding", options->padding);
    tg__json_set_number(truth, "voxel_mm", scan->grid.spacing_mm[0]);
    TG_SET_FIELD(truth, options, blur_voxels);
    TG_SET_FIELD(truth, options, noise_hu);
    TG_SET_FIELD(truth, options, shading);
    TG_SET_FIELD(truth, options, offset_mm);
    TG_SET_FIELD(truth, options, scale);
    if (options->material) {
        json_object_update_new(truth, json_pack("{ss si sn sn}", "material",
                                                TG__MATERIAL_NAMES[options->material], "pores",
                                                options->pores, "noise_hu", "shading"));
        TG_SET_FIELD(truth, options, photons);
        TG_SET_FIELD(truth, options, rings);
        TG_SET_FIELD(truth, options, pore_mm);
        TG_SET_FIELD(truth, options, crack_mm);
    }
    g_autofree char *text = tg__json_dump(truth);
    TG_TRY(tg__write_bytes(tg__output_path(output, "truth.json"), text, strlen(text)));
    return tg__output_commit(output);
}
