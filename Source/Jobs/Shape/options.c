/* The options of shape models. */
#include "Core/options.h"
#include "Jobs/Shape/files.h"

static const char *const FEATURES[] = {"none", "curvature", "files", NULL};

static tg_status parse_landmarks(void *options, const char *text, tg_settings *settings)
{
    (void)settings;
    tg_shape_options *o = options;
    gint64 count;
    if (g_ascii_string_to_signed(text, 10, G_MININT, G_MAXINT, &count, NULL))
        o->landmarks = (int)count;
    else
        o->landmark_path = text;
    return TG_OK;
}

#define FIELD(field) TG__FIELD(tg_shape_options, field)

static const tg__option_row ROWS[] = {
    {"label", "N", "The label to model (default: all that are not 0)", FIELD(label)},
    {"landmarks", "N|FILE",
     "How many (default 642); for spheres 162, 642, 2562, 10242, 40962, or a mesh of the unit "
     "sphere",
     .kind = TG_OPTION_TEXT, .parse = parse_landmarks},
    {"iterations", "N", "The most iterations (default 1200)", FIELD(iterations), .most = INFINITY},
    {"model-radius", "VOXELS", "The shapes' radius in voxels, which sets the noise",
     FIELD(model_radius_voxels), .most = 1e6},
    {"features", "KIND", "Also match curvature, or files (NAME.txt beside each mesh)",
     FIELD(features), .choices = FEATURES},
    {"features-only", NULL, "Match the features and not position", FIELD(features_only)},
    {"keep-size", NULL, "Count size as part of shape", FIELD(keep_size)},
    {"skip-unusable", NULL, "Leave out shapes that cannot be read or repaired",
     FIELD(skip_unusable)},
    {"paper-files", NULL, "Also write .pts, .fce, .par and feature files", FIELD(paper_files)},
    {"keep-sides", NULL, "Do not mirror shapes of the other side", FIELD(keep_sides)},
    {"groups", "FILE", "Test a table's column group, given its other columns", FIELD(groups_path),
     .kind = TG_OPTION_PATH},
    {"points", "FILE", "Carry these points to every subject", FIELD(points_path),
     .kind = TG_OPTION_PATH},
    {"points-on", "NAME", "The subject that they lie on, or mean (default: the file's name)",
     FIELD(points_on)},
    {FIELD(read), .nested = tg_read_option_table},
    {0}};

const tg_option_table *tg_shape_option_table(void)
{
    static const tg_shape_options DEFAULTS = {
        .version = TG_SHAPE_OPTIONS_VERSION, .iterations = 1200, .landmarks = 642};
    static const tg_option_table TABLE = {
        "tg_shape_options",
        &DEFAULTS,
        {offsetof(tg_shape_options, conformal) + sizeof(bool), sizeof DEFAULTS},
        .rows = ROWS};
    return &TABLE;
}

void(tg_shape_options_init)(tg_shape_options *options)
{
    tg_options_init(options, 1, tg_shape_option_table());
}

tg_status tg__shape_options(tg_shape_options *out, const tg_shape_options *given)
{
    TG_TRY(tg__options_copy(out, given, tg_shape_option_table()));
    if (out->features_only && !out->features)
        return tg__fail(TG_ERROR_ARGUMENT,
                        "say which features with --features curvature or --features files");
    if (out->points_on && !out->points_path)
        return tg__fail(TG_ERROR_ARGUMENT, "--points-on needs --points");
    return TG_OK;
}
