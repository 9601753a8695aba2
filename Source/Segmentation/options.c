/* The options of segmentation. */
#include "Core/options.h"
#include "Segmentation/methods.h"

const char *const TG__METHOD_NAMES[] = {"refined",   "otsu",       "gmm", "region-growing",
                                        "threshold", "classifier", NULL};

const char *tg_method_name(tg_method method)
{
    if (method == TG_METHOD_SURFACE)
        return "surface";
    return (size_t)method < G_N_ELEMENTS(TG__METHOD_NAMES) ? TG__METHOD_NAMES[method] : NULL;
}

static tg_status parse_seed(void *options, const char *text, tg_settings *settings)
{
    tg_segment_options *o = options;
    double(*seeds)[3] = tg__settings_grow(settings, o->seeds_mm, o->seed_count, sizeof *seeds);
    o->seeds_mm = (const double(*)[3])seeds;
    return tg__parse_numbers(seeds[o->seed_count++], NULL, 3, 3, "seed", text);
}

static tg_status parse_region(void *options, const char *text, tg_settings *settings)
{
    (void)settings;
    tg_segment_options *o = options;
    o->has_region = true;
    return tg__parse_numbers((double *)o->region_mm, NULL, 6, 6, "region", text);
}

static tg_status parse_model(void *options, const char *path, tg_settings *settings)
{
    tg_classifier *classifier;
    TG_TRY(tg_classifier_read(&classifier, path));
    ((tg_segment_options *)options)->classifier =
        tg__settings_own(settings, classifier, (GDestroyNotify)tg_classifier_free);
    return TG_OK;
}

#define FIELD(field) TG__FIELD(tg_segment_options, field)

static const tg__option_row ROWS[] = {
    {"threshold", "VALUE", "The least grey value that is material", FIELD(threshold)},
    {"classes", "N", "Classes for otsu and gmm (default: as few as will do)", FIELD(classes)},
    {"material", "K", "Class K and those above it are material, counting from 0", FIELD(material)},
    {"dark", NULL, "The object is darker than its surroundings", FIELD(dark)},
    {"gmm-sd", "K", "Put gmm's level K SD short of the material's mean", FIELD(gmm_sd)},
    {"seed", "X,Y,Z", "Keep only the body that holds this place, in mm; may be repeated",
     .repeats = true, .parse = parse_seed},
    {"region", "X,Y,Z,X,Y,Z", "Opposite corners of a region of interest, in mm",
     .parse = parse_region},
    {"denoise", "MM", "First smooth the scan by a Gaussian of this sigma", FIELD(denoise_mm)},
    {"open", "VOXELS", "Remove what is thinner than about twice this", FIELD(opening_voxels)},
    {"close", "VOXELS", "Fill gaps narrower than about twice this", FIELD(closing_voxels)},
    {"fill-holes", NULL, "Fill closed cavities", FIELD(fill_holes)},
    {"largest", NULL, "Keep only the largest body", FIELD(largest_only)},
    {"binary-surface", NULL, "Mesh the mask, not the grey values", FIELD(binary_surface)},
    {"model", "FILE", "Segment by this classifier, from 'classify train'", .kind = TG_OPTION_PATH,
     .parse = parse_model},
    {"model-label", "N", "Its object (default: all labels but 0)", FIELD(classifier_label)},
    {0}};

const tg_option_table *tg_segment_option_table(void)
{
    static const tg_segment_options DEFAULTS = {TG_SEGMENT_OPTIONS_VERSION, .threshold = NAN};
    static const tg_option_table TABLE = {
        "tg_segment_options", &DEFAULTS, {sizeof DEFAULTS}, .rows = ROWS};
    return &TABLE;
}

void(tg_segment_options_init)(tg_segment_options *options)
{
    tg_options_init(options, 1, tg_segment_option_table());
}

tg_status tg_method_choose(tg_method *out, const char *name, const tg_segment_options *options)
{
    tg_segment_options o;
    TG_TRY(tg__options_copy(&o, options, tg_segment_option_table()));
    int method = o.classifier         ? TG_METHOD_CLASSIFIER
                 : o.seed_count       ? TG_METHOD_REGION_GROWING
                 : isnan(o.threshold) ? TG_METHOD_REFINED
                                      : TG_METHOD_THRESHOLD;
    if (name)
        TG_TRY(tg__parse_choice(&method, "method", name, TG__METHOD_NAMES));
    *out = method;
    return TG_OK;
}

bool tg_method_gives_classes(tg_method method, const tg_segment_options *options)
{
    return options && options->classes > 2 && !options->material &&
           (method == TG_METHOD_OTSU || method == TG_METHOD_GMM);
}
