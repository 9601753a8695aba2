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

static tg_status parse_flip(void *options, const char *text, tg_settings *settings)
{
    (void)settings;
    if (!*text || text[strspn(text, "xyzXYZ, ")])
        return tg__fail(TG_ERROR_ARGUMENT, "--flip takes some of x, y and z, not '%s'", text);
    for (; *text; text++)
        if (g_ascii_isalpha(*text))
            ((tg_read_options *)options)->flip[g_ascii_tolower(*text) - 'x'] = true;
    return TG_OK;
}

static tg_status parse_raw_size(void *options, const char *text, tg_settings *settings)
{
    const int64_t *sizes;
    size_t count;
    g_autofree char *list = g_strdelimit(g_strdup(text), "xX", ',');
    TG_TRY(tg__parse_labels(&sizes, &count, "raw-size", list, settings));
    if (count != 3 || sizes[0] < 1 || sizes[1] < 1 || sizes[2] < 1)
        return tg__fail(TG_ERROR_ARGUMENT, "--raw-size takes three counts as X,Y,Z, not '%s'",
                        text);
    memcpy(((tg_read_options *)options)->raw_size, sizes, 3 * sizeof *sizes);
    return TG_OK;
}

static const char *const RAW_TYPES[] = {"unstated", "uint8", "int8",    "uint16",  "int16",
                                        "uint32",   "int32", "float32", "float64", NULL};

#define FIELD(field) TG__FIELD(tg_read_options, field)

static const tg__option_row ROWS[] = {
    {"spacing", "MM", "Voxel size, or X,Y,Z, in place of the file's", .parse = parse_spacing},
    {"series", "N", "Which volume of several, as 'info' numbers them", FIELD(series)},
    {"reference-units", "UNIT", "The mesh's unit: mm, um, cm, m or inches", .kind = TG_OPTION_WORDS,
     .parse = parse_units},
    {"flip", "AXES", "Mirror the scan along x, y or z", .kind = TG_OPTION_WORDS,
     .parse = parse_flip},
    {"raw-size", "X,Y,Z", "The voxels in a raw file that has no header", .parse = parse_raw_size},
    {"raw-type", "TYPE",
     "Their type: uint8, int8, uint16, int16, uint32, int32, float32 or float64", FIELD(raw_type),
     .choices = RAW_TYPES},
    {"raw-offset", "BYTES", "What comes before them", FIELD(raw_offset_bytes), .most = 1e15},
    {"raw-big-endian", NULL, "Their high byte comes first", FIELD(raw_is_big_endian)},
    {0}};

const tg_option_table *tg_read_option_table(void)
{
    static const tg_read_options DEFAULTS = {.version = TG_READ_OPTIONS_VERSION};
    static const tg_option_table TABLE = {"tg_read_options",
                                          &DEFAULTS,
                                          {offsetof(tg_read_options, flip), sizeof DEFAULTS},
                                          .rows = ROWS};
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
    if (!out->raw_size[0] != !out->raw_type)
        return tg__fail(TG_ERROR_ARGUMENT, "--raw-size and --raw-type go together");
    if (out->series < 0)
        return tg__fail(TG_ERROR_ARGUMENT, "--series counts from 1");
    if (!(out->mesh_unit_mm >= 0 && isfinite(out->mesh_unit_mm)))
        return tg__fail(TG_ERROR_ARGUMENT, "a mesh's unit must be a positive length");
    return TG_OK;
}
