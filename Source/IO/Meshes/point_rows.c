/* Point clouds as text, one point a row: XYZ, CSV, ASC, TXT and Leica's PTS. The first rows settle
 * the layout; then pieces of the file are parsed side by side. */
#include "IO/Meshes/mesh_formats.h"
#include "IO/input.h"

enum {
    PIECE_BYTES = 1 << 20,
    MOST_TITLE_LINES = 1000,
    MOST_COLUMNS = 64,    /* among which x, y and z are looked for */
    NUMBERED_ROWS = 1000, /* a first column that counts up through so many is no coordinate */
};

typedef struct layout {
    char separator; /* ',' ';' or '\t'; ' ' for any run of white space */
    int columns[3], last_column;
    bool has_counts; /* PTS gives the number of points before each scan */
    tg__vec origin;
} layout;

static bool take_cell(tg__text *cell, tg__text *line, char separator)
{
    if (separator == ' ')
        return tg__text_word(cell, line);
    *cell = *line;
    const char *end = memchr(line->at, separator, line->end - line->at);
    cell->end = end ? end : line->end;
    line->at = end ? end + 1 : line->end;
    return cell->at < line->end;
}

static bool is_blank(char character)
{
    return (unsigned char)character <= ' ' || character == '"';
}

static bool number_in(double *out, tg__text cell)
{
    while (cell.at < cell.end && is_blank(*cell.at))
        cell.at++;
    if (!tg__text_decimal(out, &cell))
        return false;
    while (cell.at < cell.end && is_blank(*cell.at))
        cell.at++;
    return cell.at == cell.end;
}

static bool take_point(tg__vec *out, tg__text line, const layout *form)
{
    tg__text cell;
    for (int column = 0; column <= form->last_column; column++) {
        if (!take_cell(&cell, &line, form->separator))
            return false;
        for (int axis = 0; axis < 3; axis++)
            if (form->columns[axis] == column && !number_in(&out->at[axis], cell))
                return false;
    }
    return true;
}

/* Empty, a comment, or a count. */
static bool holds_no_point(tg__text line, const layout *form)
{
    double count;
    if (form->has_counts && number_in(&count, line))
        return true;
    while (line.at < line.end && (is_blank(*line.at) || *line.at == form->separator))
        line.at++;
    return line.at == line.end || strchr("#/%", *line.at);
}

static void choose_columns(layout *form, int first)
{
    for (int axis = 0; axis < 3; axis++)
        form->columns[axis] = first + axis;
    form->last_column = first + 2;
}

/* Three numbers, perhaps after a name. Commas part cells only if nothing else does, as they may be
 * decimal commas. */
static bool find_separator(layout *form, tg__text line)
{
    tg__vec point;
    for (const char *separator = ";\t ,"; *separator; separator++)
        for (int first = 0; first < 2; first++) {
            form->separator = *separator;
            choose_columns(form, first);
            if (take_point(&point, line, form))
                return true;
        }
    return false;
}

/* Titles such as "//X", "x (mm)", "Y_um", "Points:2", or Slicer's r, a, s. */
static bool find_titles(layout *form, tg__mesh_file *file, tg__text line)
{
    static const char *const SYSTEMS[] = {"xyz", "012", "lps", "ras"};
    g_autoptr(GRegex) title = g_regex_new(
        "^[\\s\"#/%]*(?:points:|pos(?:ition)?[ _.]?)?([a-z0-2])(?:[ _/]*[\\[(]?([^\\s\\])\"]+))?",
        G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autofree char *whole = g_strndup(line.at, line.end - line.at);
    char letters[MOST_COLUMNS + 1] = "";
    double unit_mm = 1;
    tg__text cell, text = {whole, whole + strspn(whole, "#/% "), whole + strlen(whole)};
    for (int column = 0; column < MOST_COLUMNS && take_cell(&cell, &text, form->separator);) {
        g_autoptr(GMatchInfo) match = NULL;
        g_autofree char *name = g_strndup(cell.at, cell.end - cell.at);
        bool is_title = g_regex_match(title, name, 0, &match);
        g_autofree char *letter = is_title ? g_match_info_fetch(match, 1) : NULL;
        g_autofree char *unit = is_title ? g_match_info_fetch(match, 2) : NULL;
        if (form->separator == ' ' && strchr("([", *name)) {
            unit = g_strstrip(g_strdelimit(g_strdup(name), "()[]", ' '));
            if (column > 0 && letters[column - 1] == 'x' && tg__unit_mm(unit) > 0)
                unit_mm = tg__unit_mm(unit);
            continue;
        }
        bool has_unit = unit && *unit;
        letters[column] =
            is_title && (!has_unit || tg__unit_mm(unit) > 0) ? g_ascii_tolower(*letter) : '?';
        if (has_unit && strchr("xlr", letters[column]))
            unit_mm = tg__unit_mm(unit);
        column++;
    }
    for (size_t system = 0; system < G_N_ELEMENTS(SYSTEMS); system++) {
        if (strspn(SYSTEMS[system], letters) < 3)
            continue;
        form->last_column = 0;
        for (int axis = 0; axis < 3; axis++) {
            form->columns[axis] = (int)(strchr(letters, SYSTEMS[system][axis]) - letters);
            form->last_column = MAX(form->last_column, form->columns[axis]);
        }
        file->is_ras = file->is_ras || *SYSTEMS[system] == 'r';
        file->unit_mm = unit_mm;
        return true;
    }
    return false;
}

static bool rows_are_numbered(tg__text text, layout form)
{
    layout shifted = form;
    choose_columns(&shifted, 1);
    tg__vec point = {0}, other;
    tg__text line;
    int rows = 0;
    for (double first = 0; rows < NUMBERED_ROWS && tg__text_line(&line, &text); rows++) {
        if (!take_point(&point, line, &form) || !take_point(&other, line, &shifted))
            break;
        first = rows ? first : point.x;
        if (point.x != rint(first) + rows)
            return false;
    }
    return rows > 3;
}

/* A line with a row's cells, of which two are numbers, is no title. */
static bool is_spoilt_row(tg__text line, tg__text row, const layout *form)
{
    if (holds_no_point(line, form))
        return false;
    int numbers = 0;
    tg__text cell, unused;
    for (double number; take_cell(&cell, &line, form->separator);
         numbers += number_in(&number, cell))
        if (!take_cell(&unused, &row, form->separator))
            return false;
    return numbers >= 2 && !take_cell(&unused, &row, form->separator);
}

/* Leaves `text` at the first row of points. */
static tg_status find_layout(layout *form, tg__text *text, tg__mesh_file *file)
{
    tg__text line, rest = *text, above = *text;
    for (int lines = 0;; lines++, *text = rest) {
        if (lines == MOST_TITLE_LINES || !tg__text_line(&line, &rest))
            return tg__fail(TG_ERROR_INPUT, "no rows of x, y and z were found; export the points "
                                            "as plain text with one to a row");
        if (!holds_no_point(line, form) && find_separator(form, line))
            break;
    }
    above.end = text->at;
    bool has_titles = false;
    for (tg__text title; tg__text_line(&title, &above);) {
        if (is_spoilt_row(title, line, form))
            return tg__text_expected(&title, "x, y and z");
        has_titles = find_titles(form, file, title) || has_titles;
    }
    if (!has_titles && form->columns[0] == 0 && rows_are_numbered(*text, *form)) {
        tg__notice("%s: its first column numbers the rows; the next three are taken as x, y and z",
                   file->path);
        choose_columns(form, 1);
    }
    tg__vec first;
    if (!take_point(&first, line, form))
        return tg__text_expected(&line, "x, y and z");
    form->origin = file->origin = tg__origin_near(first.at);
    return TG_OK;
}

typedef struct piece {
    float (*points)[3];
    size_t count;
} piece;

typedef struct parsing {
    layout form;
    tg__text text;
    piece *pieces;
} parsing;

/* A piece has the lines that start in it. */
static const char *start_of(const tg__text *text, size_t index)
{
    if (index * PIECE_BYTES >= (size_t)(text->end - text->at))
        return text->end;
    tg__text rest = {text->start, text->at + index * PIECE_BYTES, text->end}, line;
    if (index > 0)
        tg__text_line(&line, &rest);
    return rest.at;
}

static tg_status parse_piece(size_t index, void *payload)
{
    const size_t shortest_row = sizeof "0 0 0";
    const parsing *job = payload;
    piece *own = &job->pieces[index];
    tg__text text = {job->text.start, start_of(&job->text, index), start_of(&job->text, index + 1)};
    g_autofree float(*points)[3] = NULL;
    TG_ALLOCATE(points, (text.end - text.at) / shortest_row + 1);
    for (tg__text line; tg__text_line(&line, &text);) {
        tg__vec point;
        if (take_point(&point, line, &job->form) && !strchr("#/%", *line.at))
            tg__store(points[own->count++], tg__sub(point, job->form.origin));
        else if (!holds_no_point(line, &job->form))
            return tg__text_expected(&line, "x, y and z");
    }
    own->points = tg__shrunk(g_steal_pointer(&points), own->count * sizeof *points);
    return TG_OK;
}

tg_status tg__parse_point_rows(tg_mesh **out, tg__mesh_file *file)
{
    parsing job = {.form = {' ', .has_counts = !tg__has_extension(file->path, ".csv")},
                   .text = tg__text_of(file->bytes)};
    TG_TRY(find_layout(&job.form, &job.text, file));
    job.form.has_counts = tg__has_extension(file->path, ".pts");
    size_t piece_count = (job.text.end - job.text.at) / PIECE_BYTES + 1, count = 0;
    g_autofree piece *pieces = job.pieces = g_new0(piece, piece_count);
    tg_status status = tg__parallel("reading", piece_count, parse_piece, &job);
    for (size_t i = 0; i < piece_count; i++)
        count += pieces[i].count;
    if (status == TG_OK)
        status = tg_mesh_new(out, count, 0);
    for (size_t i = 0, done = 0; i < piece_count; done += pieces[i++].count) {
        if (status == TG_OK)
            memcpy((*out)->vertices + done, pieces[i].points, pieces[i].count * sizeof(float[3]));
        g_free(pieces[i].points);
    }
    return status;
}
