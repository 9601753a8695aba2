/* The options of rigid alignment. */
#include "Core/options.h"
#include "tomogauge/align.h"

static const char *const KINDS[] = {"auto", "pca", "icp", "landmarks", "given", "none", NULL};

const char *tg_alignment_name(tg_alignment_kind kind)
{
    return (size_t)kind < G_N_ELEMENTS(KINDS) ? KINDS[kind] : NULL;
}

static tg_status parse_transform(void *options, const char *path, tg_settings *settings)
{
    (void)settings;
    return tg_transform_read(&((tg_align_options *)options)->reference_to_scan, path);
}

static tg_status read_points(const tg_points **out, const char *path, tg_settings *settings)
{
    tg_points *points;
    TG_TRY(tg_points_read(&points, path));
    *out = tg__settings_own(settings, points, (GDestroyNotify)tg_points_free);
    return TG_OK;
}

static tg_status parse_reference_points(void *options, const char *path, tg_settings *settings)
{
    return read_points(&((tg_align_options *)options)->reference_points, path, settings);
}

static tg_status parse_scan_points(void *options, const char *path, tg_settings *settings)
{
    return read_points(&((tg_align_options *)options)->scan_points, path, settings);
}

/* A transform or landmarks say by themselves how to align. */
static tg_status infer_kind(void *options, tg_settings *settings)
{
    tg_align_options *o = options;
    bool has_transform = tg__settings_text(settings, "transform");
    bool has_points = o->reference_points || o->scan_points;
    if (!tg__settings_text(settings, "align"))
        o->kind = has_transform ? TG_ALIGN_GIVEN : has_points ? TG_ALIGN_LANDMARKS : TG_ALIGN_AUTO;
    if ((o->kind == TG_ALIGN_GIVEN) != has_transform)
        return tg__fail(TG_ERROR_ARGUMENT, "--align given and --transform go together");
    if (has_points && o->kind != TG_ALIGN_LANDMARKS)
        return tg__fail(TG_ERROR_ARGUMENT, "landmarks are for --align landmarks");
    return TG_OK;
}

static const tg__option_row ROWS[] = {
    {"align", "HOW", "auto (default), pca, icp, landmarks, given or none",
     TG__FIELD(tg_align_options, kind), .choices = KINDS},
    {"transform", "FILE", "The given pose, as an ITK transform", .kind = TG_OPTION_PATH,
     .parse = parse_transform},
    {"reference-points", "FILE", "Landmarks on the reference, in mm", .kind = TG_OPTION_PATH,
     .parse = parse_reference_points},
    {"scan-points", "FILE", "The same landmarks in the scan", .kind = TG_OPTION_PATH,
     .parse = parse_scan_points},
    {0}};

const tg_option_table *tg_align_option_table(void)
{
    static const tg_align_options DEFAULTS = {
        TG_ALIGN_OPTIONS_VERSION,
        .reference_to_scan = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}}};
    static const tg_option_table TABLE = {
        "tg_align_options", &DEFAULTS, {sizeof DEFAULTS}, .rows = ROWS, .finish = infer_kind};
    return &TABLE;
}

void(tg_align_options_init)(tg_align_options *options)
{
    tg_options_init(options, 1, tg_align_option_table());
}
