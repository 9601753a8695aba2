#include "IO/Tables/plan.h"

#include "IO/Tables/csv.h"

enum {
    MOST_ROWS = 20000
};

enum column {
    NAME,
    CHARACTERISTIC,
    FEATURE,
    OTHER,
    DATUMS,
    NOMINAL,
    LOWER,
    UPPER,
    COLUMNS
};

static const char *const TITLES[COLUMNS] = {"name",   "characteristic", "feature", "other",
                                            "datums", "nominal",        "lower",   "upper"};

static const char *const KINDS[TG__CHARACTERISTIC_KINDS + 1] = {
    "datum",       "diameter",         "distance",   "angle",    "flatness", "cylindricity",
    "parallelism", "perpendicularity", "coaxiality", "position", "profile"};

const char *tg__characteristic_name(tg__characteristic_kind kind)
{
    return KINDS[kind];
}

tg_status tg__blame_row(tg_status status, const tg__plan *plan, const tg__plan_row *row)
{
    if (status == TG_OK)
        return status;
    g_autofree char *place = g_strdup_printf("%s: row %zu", plan->path, row->line);
    return tg__blame(status, place);
}

/* Three numbers between spaces or semicolons, or between commas if there are only those. */
static tg__mention mention_of(const char *cell)
{
    tg__mention out = {.text = g_utf8_make_valid(cell, -1)};
    g_autofree char *bare = g_strstrip(g_strdelimit(g_strdup(out.text), "()[]", ' '));
    g_auto(GStrv) parts = g_regex_split_simple(",?[\\s;\\x{a0}]+", bare, 0, 0);
    if (g_strv_length(parts) == 1) {
        g_strfreev(parts);
        parts = g_strsplit(bare, ",", -1);
    }
    out.is_point = g_strv_length(parts) == 3;
    for (int axis = 0; out.is_point && axis < 3; axis++)
        out.is_point = tg__csv_parse_number(&out.point.at[axis], parts[axis], ';') == TG_OK;
    return out;
}

/* A number as drawings write it: Ø3.5, +0.1, ±0.1, 4 mm or 90°. */
static tg_status read_number(double *out, bool *is_both_ways, const char *cell, char separator,
                             bool is_angle)
{
    *out = NAN;
    if (!*cell)
        return TG_OK;
    g_autofree char *valid = g_utf8_make_valid(cell, -1);
    g_autoptr(GRegex) form = g_regex_new(is_angle ? "^(±|\\+/?-)?\\+?\\s*(.*?)\\s*(?:°|deg)?$"
                                                  : "^(±|\\+/?-)?[+Øø⌀]?\\s*(.*?)\\s*(?:mm)?$",
                                         G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(form, valid, 0, &match);
    g_autofree char *sign = g_match_info_fetch(match, 1), *digits = g_match_info_fetch(match, 2);
    if (*sign && !is_both_ways)
        return tg__fail(TG_ERROR_INPUT, "'%.40s' is a tolerance, not a nominal value", valid);
    if (*sign)
        *is_both_ways = true;
    return tg__csv_parse_number(out, digits, separator);
}

static tg_status read_limits(tg__plan_row *row, const char *const cells[COLUMNS], char separator)
{
    bool is_both_ways = false, is_angle = row->kind == TG__ANGLE;
    TG_TRY(read_number(&row->nominal, NULL, cells[NOMINAL], separator, is_angle));
    TG_TRY(read_number(&row->lower, &is_both_ways, cells[LOWER], separator, is_angle));
    TG_TRY(read_number(&row->upper, &is_both_ways, cells[UPPER], separator, is_angle));
    if (!is_both_ways)
        return TG_OK;
    if (fabs(row->lower) < fabs(row->upper) || fabs(row->lower) > fabs(row->upper))
        return tg__fail(TG_ERROR_INPUT, "a limit with ± must stand alone; clear the other");
    row->upper = fmax(fabs(row->lower), fabs(row->upper));
    row->lower = -row->upper;
    return TG_OK;
}

static tg_status check_limits(const tg__plan_row *row)
{
    const char *kind = KINDS[row->kind];
    if (row->kind == TG__DATUM)
        return isnan(row->nominal) && isnan(row->lower) && isnan(row->upper)
                   ? TG_OK
                   : tg__fail(TG_ERROR_INPUT,
                              "a datum has no limits; give them a row of their own");
    if (row->lower >= row->upper)
        return tg__fail(TG_ERROR_INPUT, "lower (%g) must be less than upper (%g)", row->lower,
                        row->upper);
    if (tg__is_size(row->kind))
        return isnan(row->lower + row->upper)
                   ? tg__fail(
                         TG_ERROR_INPUT,
                         "the %s needs both lower and upper, as deviations such as -0.1 and 0.1",
                         kind)
                   : TG_OK;
    if (fabs(row->nominal) > 0)
        return tg__fail(TG_ERROR_INPUT, "%s has no nominal value; give its zone's width as upper",
                        kind);
    if (row->kind == TG__PROFILE && !isnan(row->lower + row->upper))
        return TG_OK;
    if (!(row->upper > 0) || fabs(row->lower) > 0)
        return tg__fail(TG_ERROR_INPUT, "%s needs its zone's width as upper, above 0, and no lower",
                        kind);
    return TG_OK;
}

static tg_status check_mentions(const tg__plan_row *row)
{
    const char *kind = KINDS[row->kind];
    bool has_other = *row->other.text, has_datums = *row->datums;
    bool needs_datums = row->kind >= TG__PARALLELISM && row->kind <= TG__POSITION;
    if (!*row->feature.text)
        return tg__fail(TG_ERROR_INPUT, "it names no feature; give an id from features.csv, or a "
                                        "point on the feature, such as 12 4 0");
    if (row->kind == TG__DISTANCE && !has_other)
        return tg__fail(TG_ERROR_INPUT, "a distance needs a second feature, under 'other'");
    if (needs_datums && has_other == has_datums)
        return tg__fail(TG_ERROR_INPUT, "%s needs either datums or another feature, under 'other'",
                        kind);
    if (has_datums && !needs_datums && row->kind != TG__PROFILE)
        return tg__fail(TG_ERROR_INPUT, "a %s row takes no datums; clear that cell", kind);
    if (has_other &&
        (row->kind <= TG__DIAMETER || row->kind == TG__FLATNESS || row->kind == TG__CYLINDRICITY))
        return tg__fail(TG_ERROR_INPUT, "a %s row takes one feature; clear 'other'", kind);
    return TG_OK;
}

static tg_status read_row(tg__plan_row *row, const char *const cells[COLUMNS], char separator)
{
    row->name = g_utf8_make_valid(cells[NAME], -1);
    row->datums = g_utf8_make_valid(cells[DATUMS], -1);
    row->feature = mention_of(cells[FEATURE]);
    row->other = mention_of(cells[OTHER]);
    row->radius_mm = INFINITY;
    while (KINDS[row->kind] && g_ascii_strcasecmp(KINDS[row->kind], cells[CHARACTERISTIC]) != 0)
        row->kind++;
    if (!KINDS[row->kind]) {
        g_autofree char *known = g_strjoinv(", ", (char **)KINDS);
        return tg__fail(TG_ERROR_INPUT, "'%.40s' is not a characteristic; use one of %s",
                        cells[CHARACTERISTIC], known);
    }
    if (!*row->name)
        return tg__fail(TG_ERROR_INPUT, "it has no name; give each row one");
    TG_TRY(check_mentions(row));
    if (row->kind == TG__PROFILE && *cells[OTHER] &&
        (read_number(&row->radius_mm, NULL, cells[OTHER], separator, false) != TG_OK ||
         !(row->radius_mm > 0) || !row->feature.is_point))
        return tg__fail(TG_ERROR_INPUT, "a profile's 'other' is a radius in mm, above 0, around "
                                        "the point under 'feature'");
    TG_TRY(read_limits(row, cells, separator));
    return check_limits(row);
}

/* Other columns are the user's own, but one that nearly has a missing column's title was meant as
 * it. */
static tg_status check_titles(const tg__csv *table, const int columns[COLUMNS])
{
    const size_t telling_letters = 5;
    for (int c = OTHER; c < COLUMNS; c++)
        for (char **title = table->header; columns[c] < 0 && *title; title++)
            if (strncmp(*title, TITLES[c], telling_letters) == 0)
                return tg__fail(TG_ERROR_INPUT, "%s: the column '%.40s' is not known; call it '%s'",
                                table->path, *title, TITLES[c]);
    return TG_OK;
}

tg_status tg__plan_read(tg__plan **out, const char *path)
{
    *out = NULL;
    g_autoptr(tg__csv) table = NULL;
    TG_TRY(tg__csv_read(&table, path, (const char *[]){"characteristic", NULL}));
    int columns[COLUMNS];
    for (int c = 0; c < COLUMNS; c++)
        columns[c] = tg__csv_column(table, TITLES[c]);
    if (columns[NAME] < 0 || columns[CHARACTERISTIC] < 0 || columns[FEATURE] < 0)
        return tg__fail(TG_ERROR_INPUT,
                        "%s: a plan needs the header "
                        "name,characteristic,feature,other,datums,nominal,lower,upper",
                        path);
    TG_TRY(check_titles(table, columns));
    if (table->rows->len > MOST_ROWS)
        return tg__fail(TG_ERROR_INPUT, "%s: a plan may have up to %d rows; trim it", path,
                        MOST_ROWS);
    g_autoptr(tg__plan) plan = g_new0(tg__plan, 1);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    plan->path = g_strdup(path);
    TG_ALLOCATE_ZEROS(plan->rows, table->rows->len);
    bool has_requirement = false;
    for (size_t r = 0; r < table->rows->len; r++) {
        const char *cells[COLUMNS];
        for (int c = 0; c < COLUMNS; c++)
            cells[c] = tg__csv_cell(table, r, columns[c]);
        tg__plan_row *row = &plan->rows[plan->count++];
        row->line = tg__csv_line(table, r);
        TG_TRY(tg__blame_row(read_row(row, cells, table->separator), plan, row));
        if (!g_hash_table_add(names, row->name))
            return tg__blame_row(
                tg__fail(TG_ERROR_INPUT, "the name '%.40s' is used twice; change one", row->name),
                plan, row);
        has_requirement |= row->kind != TG__DATUM;
    }
    if (!has_requirement)
        return tg__fail(TG_ERROR_INPUT, "%s: the plan requires nothing; add a row with limits",
                        path);
    *out = g_steal_pointer(&plan);
    return TG_OK;
}

void tg__plan_free(tg__plan *plan)
{
    if (!plan)
        return;
    for (size_t r = 0; r < plan->count; r++) {
        g_free(plan->rows[r].name);
        g_free(plan->rows[r].datums);
        g_free(plan->rows[r].feature.text);
        g_free(plan->rows[r].other.text);
    }
    g_free(plan->rows);
    g_free(plan->path);
    g_free(plan);
}
