#include "stage_options.h"

static int smoothing_iterations;
static gboolean laplacian;

const GOptionEntry smoothing_option_table[] = {
    OPTION_INT("smooth", &smoothing_iterations, "N",
               "Smooth the surface N times, keeping its volume; try 20"),
    OPTION_FLAG("laplacian", &laplacian, "Smooth by the plain Laplacian, which shrinks"),
    OPTIONS_END};

int parse_smoothing_options(tg_smoothing *kind, int *iterations)
{
    *kind = laplacian ? TG_SMOOTHING_LAPLACIAN : TG_SMOOTHING_VOLUME_PRESERVING;
    *iterations = smoothing_iterations;
    return laplacian && !smoothing_iterations ? usage_error("--laplacian needs --smooth N")
                                              : EXIT_DONE;
}

void print_diagnosis(const tg_alignment *found)
{
    char *diagnosis = tg_alignment_diagnosis(found);
    console_clear();
    if (diagnosis)
        fprintf(stderr, "tomogauge: %s\n", diagnosis);
    tg_text_free(diagnosis);
}

int read_surface(tg_mesh **out, const char *path, const tg_read_options *read, int64_t label,
                 tg_method method, const tg_segment_options *options)
{
    if (tg_path_is_mesh(path))
        return exit_for(tg_mesh_read(out, path, read));
    g_autoptr(tg_volume) volume = NULL;
    CHECK(tg_volume_read(&volume, path, read));
    if (label >= 0) {
        CHECK_FOR(path, tg_labels_surface(out, volume, label));
        return EXIT_DONE;
    }
    g_autoptr(tg_segmentation) segmentation = NULL;
    CHECK_FOR(path, tg_segment(&segmentation, volume, method, options));
    return exit_for(tg_segmentation_surface(out, segmentation));
}
