/* The options of `analyse`. */
#include "Jobs/Analyse/analysis.h"

#include "Core/options.h"

static tg_status parse_bone_region(void *options, const char *text, tg_settings *settings)
{
    (void)settings;
    tg_analyse_options *o = options;
    o->bone = true;
    for (o->bone_region = 0; o->bone_region <= TG_BONE_REGION_ENVELOPE; o->bone_region++)
        if (!strcmp(text, TG__BONE_REGION_NAMES[o->bone_region]))
            return TG_OK;
    o->bone_region = TG_BONE_REGION_BOX;
    if (tg__parse_numbers((double *)o->bone_box_mm, NULL, 6, 6, "bone-region", text) == TG_OK)
        return TG_OK;
    return tg__fail(TG_ERROR_ARGUMENT,
                    "--bone-region takes grid, envelope or the six numbers of a box, not '%s'; for "
                    "a file use --bone-mask",
                    text);
}

static tg_status parse_bone_mask(void *options, const char *path, tg_settings *settings)
{
    tg_analyse_options *o = options;
    if (tg__settings_text(settings, "bone-region"))
        return tg__fail(TG_ERROR_ARGUMENT, "give --bone-region or --bone-mask, not both");
    tg_volume *mask;
    TG_TRY(tg_volume_read(&mask, path, o->read));
    o->bone_mask = tg__settings_own(settings, mask, (GDestroyNotify)tg_volume_free);
    o->bone_region = TG_BONE_REGION_MASK;
    o->bone = true;
    return TG_OK;
}

#define FIELD(field) TG__FIELD(tg_analyse_options, field)

static const tg__option_row ROWS[] = {
    {"bone", NULL, "Also give the figures of trabecular bone", FIELD(bone)},
    {"bone-region", "WHERE", "For those: grid (default), envelope, or a box X,Y,Z,X,Y,Z in mm",
     .kind = TG_OPTION_WORDS, .parse = parse_bone_region},
    {"bone-mask", "FILE", "For those: the non-zero voxels of this volume", .kind = TG_OPTION_PATH,
     .parse = parse_bone_mask},
    {"envelope", "MM", "The radius of the envelope's ball (default: 5 x the thickness)",
     FIELD(envelope_mm), .most = INFINITY},
    {"min-wall", "MM", "Show the walls that are thinner than this", FIELD(min_wall_mm),
     .most = INFINITY, .above_least = true},
    {"label", "N", "The input is labels: analyse this one, or with 0 all", FIELD(label),
     .most = INFINITY},
    {"method", "NAME", "refined (default), otsu, gmm, region-growing or threshold", FIELD(method)},
    {"save-volumes", NULL, "Also write the mask and the maps of thickness", FIELD(save_volumes)},
    {"title", "TEXT", "The report's title", FIELD(title)},
    {"back-link", "PAGE", "Link the report to this page, such as ../index.html", FIELD(back_link)},
    {FIELD(segment), .nested = tg_segment_option_table},
    {FIELD(read), .nested = tg_read_option_table},
    {0}};

const tg_option_table *tg_analyse_option_table(void)
{
    static const tg_analyse_options DEFAULTS = {TG_ANALYSE_OPTIONS_VERSION, .label = -1,
                                                .min_wall_mm = NAN};
    static const tg_option_table TABLE = {
        "tg_analyse_options", &DEFAULTS, {sizeof DEFAULTS}, .rows = ROWS};
    return &TABLE;
}

tg_status tg__analyse_options(tg_analyse_options *out, tg_segment_options *segment,
                              const tg_analyse_options *given)
{
    TG_TRY(tg__options_copy(out, given, tg_analyse_option_table()));
    TG_TRY(tg__options_copy(segment, out->segment, tg_segment_option_table()));
    out->segment = segment;
    if ((unsigned)out->bone_region > TG_BONE_REGION_MASK ||
        (out->bone_region == TG_BONE_REGION_MASK && !out->bone_mask))
        return tg__fail(TG_ERROR_ARGUMENT, "--bone-region names no region, or lacks --bone-mask");
    if (out->envelope_mm > 0 && out->bone_region != TG_BONE_REGION_ENVELOPE)
        return tg__fail(TG_ERROR_ARGUMENT, "--envelope is for --bone-region envelope");
    tg_method method;
    return tg_method_choose(&method, out->method, segment);
}
