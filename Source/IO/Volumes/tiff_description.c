/* What ImageJ, OME-TIFF and tifffile put in a TIFF file's description. */
#include "IO/Volumes/image_facts.h"
#include "IO/input.h"

static char *first_match(const char *text, const char *format, const char *key)
{
    g_autofree char *pattern = g_strdup_printf(format, key);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static const char IMAGEJ[] = "^%s=(.*?)\\s*$";
static const char OME[] = "<(?:\\w+:)?Pixels\\b[^>]*?\\s%s\\s*=\\s*[\"']([^\"']*)";

static double number(const char *text, const char *format, const char *key, double fallback)
{
    g_autofree char *value = first_match(text, format, key);
    double found = value ? g_ascii_strtod(value, NULL) : NAN;
    return fabs(found) < 1e15 ? found : fallback;
}

static double unit_mm(const char *text, const char *format, const char *key, double fallback)
{
    g_autofree char *name = first_match(text, format, key);
    return name ? tg__unit_mm(name) : fallback;
}

static tg_status several(const char *what)
{
    return tg__fail(TG_ERROR_INPUT, "it holds several %s; save one by itself", what);
}

static tg_status read_imagej(tg__image_facts *facts, int64_t *pages, const char *text,
                             const double per_unit[2])
{
    const double most_channels = 4;
    double channels = number(text, IMAGEJ, "channels", 1),
           frames = number(text, IMAGEJ, "frames", 1);
    /* Writers often call the slices channels or frames; only two such counts are a hyperstack. */
    if ((channels > 1) + (frames > 1) + (number(text, IMAGEJ, "slices", 1) > 1) > 1 ||
        (channels > 1 && channels <= most_channels))
        return several("channels or times");
    *pages = (int64_t)number(text, IMAGEJ, "images", 1);
    /* Function 0 is a straight line, by which ImageJ also stores signed 16-bit values. */
    if (number(text, IMAGEJ, "cf", -1) == 0 && number(text, IMAGEJ, "c1", 0) != 0) {
        facts->slope = number(text, IMAGEJ, "c1", 1);
        facts->intercept = number(text, IMAGEJ, "c0", 0);
    }
    double *mm = facts->image.grid.spacing_mm, unit = unit_mm(text, IMAGEJ, "unit", 0);
    if (!(per_unit[0] > 0 && per_unit[1] > 0))
        return TG_OK;
    mm[0] = unit / per_unit[0];
    mm[1] = unit_mm(text, IMAGEJ, "yunit", unit) / per_unit[1];
    /* A spacing of 1 is left out, and so is one that nobody set. */
    mm[2] = unit_mm(text, IMAGEJ, "zunit", unit) *
            fabs(number(text, IMAGEJ, "spacing", per_unit[0] == 1 && per_unit[1] == 1));
    return TG_OK;
}

/* Planes may be stored in any order, which only a few writers make use of. */
static bool planes_are_in_order(const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new("<(?:\\w+:)?TiffData\\b[^>]*>", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    static const char ATTRIBUTE[] = "\\s%s=[\"']([^\"']*)";
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *tag = g_match_info_fetch(match, 0);
        if (number(tag, ATTRIBUTE, "IFD", 0) != number(tag, ATTRIBUTE, "FirstZ", 0))
            return false;
    }
    return true;
}

static tg_status read_ome(tg__image_facts *facts, const char *text)
{
    const double micrometre_mm = 1e-3;
    double pages = (double)facts->image.grid.size[2], slices = number(text, OME, "SizeZ", pages);
    if (number(text, OME, "SizeC", 1) > facts->image.channels)
        return several("channels");
    if (number(text, OME, "SizeT", 1) > 1)
        return several("time points");
    if (pages > slices)
        return several("images");
    if (pages > 1 && (pages < slices || !planes_are_in_order(text)))
        return tg__fail(TG_ERROR_INPUT, "its slices are out of order, cut short or partly in other "
                                        "files; save them again as one file");
    for (int axis = 0; axis < 3; axis++) {
        g_autofree char *key = g_strdup_printf("PhysicalSize%c", 'X' + axis);
        g_autofree char *unit_key = g_strconcat(key, "Unit", NULL);
        facts->image.grid.spacing_mm[axis] =
            number(text, OME, key, 0) * unit_mm(text, OME, unit_key, micrometre_mm);
    }
    return TG_OK;
}

static tg_status check_shape(const tg__image_facts *facts, const char *text)
{
    g_autofree char *list = first_match(text, "\"%s\": *\\[([^\\]]*)", "shape");
    g_auto(GStrv) sizes = g_strsplit(list ? list : "", ",", -1);
    int axes = 0;
    for (char **size = sizes; *size; size++)
        axes += atoll(*size) > 1;
    return axes > 3 + (facts->image.channels > 1) ? several("channels or times") : TG_OK;
}

tg_status tg__tiff_describe(tg__image_facts *facts, int64_t *stated_pages, const char *text,
                            const double pixels_per_unit[2])
{
    *stated_pages = 1;
    if (g_str_has_prefix(text, "ImageJ"))
        return read_imagej(facts, stated_pages, text, pixels_per_unit);
    if (*text == '{')
        return check_shape(facts, text);
    return strstr(text, "<OME") || strstr(text, ":OME") ? read_ome(facts, text) : TG_OK;
}
