/* The options of every reader. */
#include "Core/options.h"
#include "IO/input.h"

static tg_status parse_spacing(void *options, const char *text, tg_settings *settings)
{
    (void)settings;
    double *mm = ((tg_read_options *)options)->spacing_mm;
    size_t count;
    TG_TRY(tg__parse_numbers(mm, &count, 1, 3, "spacing", text));
    if (count == 1)
        mm[1] = mm[2] = mm[0];
    if (mm[0] > 0 && mm[1] > 0 && mm[2] > 0)
        return TG_OK;
    return tg__fail(TG_ERROR_ARGUMENT,
                    "--spacing takes one positive size in mm, or three as X,Y,Z, not '%s'", text);
}

static tg_status parse_units(void *options, const char *text, tg_settings *settings)
{
    (void)settings;
    static const char *const NAMES[] = {"mm", "um", "cm", "m", "inches", "inch", "in", NULL};
    static const double UNIT_MM[] = {1, 1e-3, 10, 1000, 25.4, 25.4, 25.4};
    int unit;
    TG_TRY(tg__parse_choice(&unit, "reference-units", text, NAMES));
    ((tg_read_options *)options)->mesh_unit_mm = UNIT_MM[unit];
    return TG_OK;
}

#define FIELD(field) TG__FIELD(tg_read_options, field)

static const tg__option_row ROWS[] = {
    {"spacing", "MM", "Voxel size, or X,Y,Z, in place of the file's", .parse = parse_spacing},
    {"series", "N", "Which volume of several, as 'info' numbers them", FIELD(series)},
    {"reference-units", "UNIT", "The mesh's unit: mm, um, cm, m or inches", .kind = TG_OPTION_WORDS,
     .parse = parse_units},
    {0}};

const tg_option_table *tg_read_option_table(void)
{
    static const tg_read_options DEFAULTS = {.version = TG_READ_OPTIONS_VERSION};
    static const tg_option_table TABLE = {
        "tg_read_options", &DEFAULTS, {sizeof DEFAULTS}, .rows = ROWS};
    return &TABLE;
}

void(tg_read_options_init)(tg_read_options *options)
{
    tg_options_init(options, 1, tg_read_option_table());
}

tg_status tg__read_options(tg_read_options *out, const tg_read_options *given)
{
    TG_TRY(tg__options_copy(out, given, tg_read_option_table()));
    for (int axis = 0; axis < 3; axis++) {
        double size = out->spacing_mm[axis];
        if (!(size >= 0 && isfinite(size)) || (size > 0) != (out->spacing_mm[0] > 0))
            return tg__fail(TG_ERROR_ARGUMENT, "--spacing needs a positive size on every axis");
    }
    if (out->series < 0)
        return tg__fail(TG_ERROR_ARGUMENT, "--series counts from 1");
    if (!(out->mesh_unit_mm >= 0 && isfinite(out->mesh_unit_mm)))
        return tg__fail(TG_ERROR_ARGUMENT, "a mesh's unit must be a positive length");
    return TG_OK;
}
