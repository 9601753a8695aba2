#include "IO/Tables/csv.h"
#include "IO/files.h"
#include "IO/input.h"
#include "IO/json_values.h"
#include "IO/text.h"

static tg_status points_new(tg_points **out, size_t most)
{
    *out = g_new0(tg_points, 1);
    TG_ALLOCATE((*out)->positions_mm, most);
    TG_ALLOCATE_ZEROS((*out)->names, most + 1);
    return TG_OK;
}

void tg_points_free(tg_points *points)
{
    if (!points)
        return;
    g_free(points->positions_mm);
    g_strfreev(points->names);
    g_free(points);
}

#define UNPLACED tg__vec_of(NAN, NAN, NAN)

static void add_point(tg_points *points, tg__vec position, bool is_ras, const char *name)
{
    for (int axis = 0; axis < 3; axis++)
        points->positions_mm[points->count][axis] =
            is_ras && axis < 2 ? -position.at[axis] : position.at[axis];
    points->names[points->count++] = g_utf8_make_valid(name, -1);
}

static tg_status add_markup(tg_points *points, json_t *markup)
{
    const char *system = "LPS";
    json_t *units = json_object_get(markup, "coordinateUnits"), *point;
    json_unpack(markup, "{s?s}", "coordinateSystem", &system);
    const char *unit = json_string_value(json_is_array(units) ? json_array_get(units, 0) : units);
    double unit_mm = !unit || strcmp(unit, "mm") == 0 ? 1 : strcmp(unit, "um") == 0 ? 1e-3 : 0;
    if (unit_mm == 0 || (strcmp(system, "LPS") != 0 && strcmp(system, "RAS") != 0))
        return tg__fail(TG_ERROR_INPUT, "the points must be in LPS or RAS, and in mm or um");
    size_t index;
    json_array_foreach(json_object_get(markup, "controlPoints"), index, point)
    {
        const char *label = "", *status = "defined";
        tg__vec at = UNPLACED;
        json_unpack(point, "{s?s s?s}", "label", &label, "positionStatus", &status);
        if (strcmp(status, "defined") == 0 &&
            json_unpack(point, "{s[FFF!]}", "position", &at.x, &at.y, &at.z) != 0)
            return tg__fail(TG_ERROR_INPUT, "point %zu has no position; place it", index + 1);
        add_point(points, tg__scale(at, unit_mm), *system == 'R', label);
    }
    return TG_OK;
}

static tg_status read_markups(tg_points **out, tg__text text)
{
    json_error_t error;
    g_autoptr(json_t) root = json_loadb(text.at, text.end - text.at, 0, &error);
    if (!root)
        return tg__fail(TG_ERROR_INPUT, "line %d: %s; save the markups again", error.line,
                        error.text);
    json_t *markups = json_object_get(root, "markups"), *markup;
    size_t index, most = 0;
    json_array_foreach(markups, index, markup) most +=
        json_array_size(json_object_get(markup, "controlPoints"));
    TG_TRY(points_new(out, most));
    json_array_foreach(markups, index, markup) TG_TRY(add_markup(*out, markup));
    return TG_OK;
}

typedef struct columns {
    int axes[3], name, defined;
    const char *if_defined; /* what that column then holds; NULL for anything but 0 */
    bool is_ras, has_title;
} columns;

/* Slicer wrote RAS before it wrote the name of the system, and 0 for RAS after that. Since
 * release 5 a point's status follows the columns that the header lists. */
static tg_status fcsv_columns(columns *out, tg__text text)
{
    *out = (columns){{1, 2, 3}, .name = 11, .defined = 14, .if_defined = "2", .is_ras = true};
    if (!tg__text_find(&text, "CoordinateSystem") || !tg__text_take(&text, "="))
        return TG_OK;
    out->is_ras = tg__text_take(&text, "0") || tg__text_take(&text, "RAS");
    if (out->is_ras || tg__text_take(&text, "1") || tg__text_take(&text, "LPS"))
        return TG_OK;
    return tg__fail(TG_ERROR_INPUT, "the points are not in LPS or RAS; save them as one of those");
}

/* Slicer's tables name the columns l, p, s or r, a, s. Without a header, a row is three numbers,
 * with or without a name before them. */
static tg_status csv_columns(columns *out, const tg__csv *table)
{
    static const char *const AXES[][3] = {{"x", "y", "z"}, {"l", "p", "s"}, {"r", "a", "s"}};
    static const char *const NAMES[] = {"name", "label", "landmark", "id"};
    *out = (columns){.name = -1, .defined = tg__csv_column(table, "defined")};
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES) && out->name < 0; i++)
        out->name = tg__csv_column(table, NAMES[i]);
    for (size_t system = 0; system < G_N_ELEMENTS(AXES); system++) {
        int found = 0;
        for (int axis = 0; axis < 3; axis++)
            found += (out->axes[axis] = tg__csv_column(table, AXES[system][axis])) >= 0;
        out->is_ras = *AXES[system][0] == 'r';
        if (found == 3)
            return TG_OK;
    }
    int width = table->rows->len ? g_strv_length(table->rows->pdata[table->rows->len - 1]) : 3;
    while (width > 3 && !*tg__csv_cell(table, table->rows->len - 1, width - 1))
        width--;
    if (table->header || width < 3 || width > 4)
        return tg__fail(TG_ERROR_INPUT, "no columns x, y and z were found; name them in a header");
    *out = (columns){{width - 3, width - 2, width - 1}, .name = width - 4, .defined = -1};
    out->has_title = table->rows->len > 1 && !*tg__csv_cell(table, 0, 1);
    return TG_OK;
}

/* Its status says so, or all its coordinates are left out. */
static bool is_unplaced(const tg__csv *table, size_t row, const columns *use)
{
    const char *status = tg__csv_cell(table, row, use->defined);
    if (use->if_defined ? g_ascii_isdigit(*status) && strcmp(status, use->if_defined) != 0
                        : strcmp(status, "0") == 0)
        return true;
    for (int axis = 0; axis < 3; axis++) {
        g_autofree char *cell = g_ascii_strdown(tg__csv_cell(table, row, use->axes[axis]), -1);
        if ((int)g_strv_length(table->rows->pdata[row]) <= use->axes[axis] ||
            !g_strv_contains((const char *[]){"", "na", "nan", "n/a", "#n/a", NULL}, cell))
            return false;
    }
    return true;
}

static tg_status read_rows(tg_points **out, const char *path, tg__text text)
{
    static const char *const KNOWN[] = {"x", "l", "r", NULL};
    bool is_fcsv = tg__has_extension(path, ".fcsv");
    g_autoptr(tg__csv) table = NULL;
    columns use;
    TG_TRY(tg__csv_read(&table, path, is_fcsv ? NULL : KNOWN));
    TG_TRY(tg__blame(is_fcsv ? fcsv_columns(&use, text) : csv_columns(&use, table), path));
    TG_TRY(points_new(out, table->rows->len));
    for (size_t row = use.has_title; row < table->rows->len; row++) {
        if (*tg__csv_cell(table, row, 0) == '#' && !table->header)
            continue;
        g_autofree char *name = g_ascii_strdown(tg__csv_cell(table, row, use.name), -1);
        if (!is_fcsv &&
            g_strv_contains((const char *[]){"total", "sum", "mean", "average", NULL}, name))
            return tg__fail(TG_ERROR_INPUT, "%s: row %zu is a %s, not a point; remove or rename it",
                            path, tg__csv_line(table, row), name);
        tg__vec position = UNPLACED;
        for (int axis = is_unplaced(table, row, &use) ? 3 : 0; axis < 3; axis++)
            TG_TRY(tg__csv_number(&position.at[axis], table, row, use.axes[axis]));
        add_point(*out, position, use.is_ras, tg__csv_cell(table, row, use.name));
    }
    return TG_OK;
}

tg_status tg_points_read(tg_points **out, const char *path)
{
    *out = NULL;
    g_autoptr(GBytes) bytes = NULL;
    g_autoptr(tg_points) points = NULL;
    TG_TRY(tg__blame(tg__file_map(&bytes, path), path));
    TG_TRY(tg__has_extension(path, ".json")
               ? tg__blame(read_markups(&points, tg__text_of(bytes)), path)
               : read_rows(&points, path, tg__text_of(bytes)));
    size_t placed = 0;
    for (size_t i = 0; points && i < points->count; i++)
        placed += !isnan(points->positions_mm[i][0]);
    if (placed == 0)
        return tg__fail(TG_ERROR_INPUT, "%s: there are no points in it; place some and save again",
                        path);
    *out = g_steal_pointer(&points);
    return TG_OK;
}
