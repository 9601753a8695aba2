#include "stage_options.h"

static double threshold = NAN, gmm_sd, denoise_mm;
static int classes, material, opening, closing;
static gboolean dark, fill_holes, largest, binary_surface;
static char *region, **seeds, *model_path;
static int model_label;
static tg_classifier *classifier;
static double (*seeds_mm)[3];

const GOptionEntry segment_option_table[] = {
    OPTION_REAL("threshold", &threshold, "VALUE", "The least grey value that is material"),
    OPTION_INT("classes", &classes, "N", "Classes for otsu and gmm (default: as few as will do)"),
    OPTION_INT("material", &material, "K",
               "Class K and those above it are material, counting from 0"),
    OPTION_FLAG("dark", &dark, "The object is darker than its surroundings"),
    OPTION_REAL("gmm-sd", &gmm_sd, "K", "Put gmm's level K SD short of the material's mean"),
    OPTION_TEXTS("seed", &seeds, "X,Y,Z", "A seed for region growing, in mm; may be repeated"),
    OPTION_TEXT("region", &region, "X,Y,Z,X,Y,Z",
                "Opposite corners of a region of interest, in mm"),
    OPTION_REAL("denoise", &denoise_mm, "MM", "First smooth the scan by a Gaussian of this sigma"),
    OPTION_INT("open", &opening, "VOXELS", "Remove what is thinner than about twice this"),
    OPTION_INT("close", &closing, "VOXELS", "Fill gaps narrower than about twice this"),
    OPTION_FLAG("fill-holes", &fill_holes, "Fill closed cavities"),
    OPTION_FLAG("largest", &largest, "Keep only the largest body"),
    OPTION_FLAG("binary-surface", &binary_surface, "Mesh the mask, not the grey values"),
    OPTION_TEXT("model", &model_path, "FILE", "Segment by this classifier, from 'classify train'"),
    OPTION_INT("model-label", &model_label, "N", "Its object (default: all labels but 0)"),
    OPTIONS_END};

int parse_segment_options(tg_segment_options *options)
{
    tg_segment_options_init(options);
    options->threshold = threshold;
    options->classes = classes;
    options->material = material;
    options->dark = dark;
    options->gmm_sd = gmm_sd;
    options->denoise_mm = denoise_mm;
    options->opening_voxels = opening;
    options->closing_voxels = closing;
    options->fill_holes = fill_holes;
    options->largest_only = largest;
    options->binary_surface = binary_surface;
    if (model_path)
        CHECK(tg_classifier_read(&classifier, model_path));
    options->classifier = classifier;
    options->classifier_label = model_label;
    options->has_region = region;
    if (region && parse_numbers((double *)options->region_mm, 6, 6, "--region", region) < 0)
        return EXIT_USAGE;
    options->seed_count = seeds ? g_strv_length(seeds) : 0;
    seeds_mm = g_realloc_n(seeds_mm, options->seed_count, sizeof *seeds_mm);
    options->seeds_mm = (const double(*)[3])seeds_mm;
    for (size_t i = 0; i < options->seed_count; i++)
        if (parse_numbers(seeds_mm[i], 3, 3, "--seed", seeds[i]) < 0)
            return EXIT_USAGE;
    return EXIT_DONE;
}

int parse_method(const char *option, const char *text, const tg_segment_options *options)
{
    if (!text)
        return options->classifier         ? TG_METHOD_CLASSIFIER
               : options->seed_count       ? TG_METHOD_REGION_GROWING
               : isnan(options->threshold) ? TG_METHOD_REFINED
                                           : TG_METHOD_THRESHOLD;
    const char *names[TG_MOST_METHODS + 1] = {0};
    for (int i = 0; i < TG_MOST_METHODS; i++)
        names[i] = tg_method_name(i);
    return parse_choice(option, text, names);
}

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

static char *alignment, *transform_path, *reference_points_path, *scan_points_path;
static tg_points *reference_points, *scan_points;

const GOptionEntry align_option_table[] = {
    OPTION_TEXT("align", &alignment, "HOW", "auto (default), pca, icp, landmarks, given or none"),
    OPTION_TEXT("transform", &transform_path, "FILE", "The given pose, as an ITK transform"),
    OPTION_TEXT("reference-points", &reference_points_path, "FILE",
                "Landmarks on the reference, in mm"),
    OPTION_TEXT("scan-points", &scan_points_path, "FILE", "The same landmarks in the scan"),
    OPTIONS_END};

int parse_align_options(tg_align_options *options)
{
    const char *names[TG_ALIGN_NONE + 2];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        names[i] = tg_alignment_name(i);
    bool has_points = reference_points_path || scan_points_path;
    int kind = parse_choice("--align",
                            alignment        ? alignment
                            : transform_path ? "given"
                            : has_points     ? "landmarks"
                                             : NULL,
                            names);
    if (kind < 0)
        return EXIT_USAGE;
    if ((kind == TG_ALIGN_GIVEN) != (transform_path != NULL))
        return usage_error("--align given and --transform go together");
    if (has_points && kind != TG_ALIGN_LANDMARKS)
        return usage_error("landmarks are for --align landmarks");
    tg_align_options_init(options);
    options->kind = kind;
    if (transform_path)
        CHECK(tg_transform_read(&options->reference_to_scan, transform_path));
    if (reference_points_path)
        CHECK(tg_points_read(&reference_points, reference_points_path));
    if (scan_points_path)
        CHECK(tg_points_read(&scan_points, scan_points_path));
    options->reference_points = reference_points;
    options->scan_points = scan_points;
    return EXIT_DONE;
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
