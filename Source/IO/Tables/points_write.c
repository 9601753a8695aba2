/* Points as Slicer markups, or as a table. */
#include "IO/files.h"
#include "IO/input.h"
#include "IO/json_values.h"

#include <csv.h>

static tg_status write_markups(const tg_points *points, const char *staged)
{
    json_t *list = json_array();
    for (size_t i = 0; i < points->count; i++) {
        const double *at = points->positions_mm[i];
        json_array_append_new(list, json_pack("{so ss s[fff] ss}", "id", json_sprintf("%zu", i + 1),
                                              "label", points->names[i], "position", at[0], at[1],
                                              at[2], "positionStatus", "defined"));
    }
    g_autoptr(json_t) root = json_pack(
        "{ss s[{ss ss ss so}]}", "@schema",
        "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/"
        "Schema/markups-schema-v1.0.3.json#",
        "markups", "type", "Fiducial", "coordinateSystem", "LPS", "coordinateUnits", "mm",
        "controlPoints", list);
    char *text = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    tg_status status = text ? tg__write_bytes(staged, text, strlen(text))
                            : tg__fail(TG_ERROR_MEMORY, "not enough memory for the points");
    free(text);
    return status;
}

static tg_status write_table(const tg_points *points, const char *staged)
{
    g_autoptr(GString) text = g_string_new("name,x,y,z\n");
    for (size_t i = 0; i < points->count; i++) {
        /* A spreadsheet is not to take a name for a formula. */
        const char *name = points->names[i];
        g_autofree char *safe = g_strconcat(*name && strchr("=+-@", *name) ? "'" : "", name, NULL);
        size_t start = text->len, size = csv_write(NULL, 0, safe, strlen(safe));
        g_string_set_size(text, start + size);
        csv_write(text->str + start, size, safe, strlen(safe));
        for (int axis = 0; axis < 3; axis++) {
            char number[G_ASCII_DTOSTR_BUF_SIZE];
            g_string_append_printf(
                text, ",%s",
                g_ascii_formatd(number, sizeof number, "%.9g", points->positions_mm[i][axis]));
        }
        g_string_append_c(text, '\n');
    }
    return tg__write_bytes(staged, text->str, text->len);
}

tg_status tg__points_write(const tg_points *points, const char *staged)
{
    return tg__has_extension(staged, ".json") ? write_markups(points, staged)
                                              : write_table(points, staged);
}
