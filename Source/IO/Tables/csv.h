/* Tables as spreadsheets save them. */
#ifndef TG_IO_CSV_H
#define TG_IO_CSV_H

#include "Core/core.h"

/* Cells are trimmed. Empty rows are left out, and so is everything above the header. */
typedef struct tg__csv {
    char *path;
    GPtrArray *rows; /* of NULL-ended lists of cells */
    GArray *lines;   /* size_t: each row's number, as a spreadsheet shows it */
    char **header;   /* lower case, with '-' for each ' ' or '_'; NULL if none was found */
    char separator;
} tg__csv;

/* The header is the first row with a cell among `known`, a NULL-ended list of names in the
 * header's form. Commas, semicolons or tabs may part the cells. */
tg_status tg__csv_read(tg__csv **out, const char *path, const char *const *known);
void tg__csv_free(tg__csv *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__csv, tg__csv_free)

/* -1 if there is no such column. A unit after the name, as in "x (mm)" or "x_mm", is allowed. */
int tg__csv_column(const tg__csv *table, const char *name);
bool tg__csv_title_is(const char *title, const char *name);

/* Empty for column -1, and past the end of the row. */
const char *tg__csv_cell(const tg__csv *table, size_t row, int column);
size_t tg__csv_line(const tg__csv *table, size_t row);

/* A finite number, with a decimal point or comma. The message names the file and the row. */
tg_status tg__csv_number(double *out, const tg__csv *table, size_t row, int column);

/* The same for any text from a table with that separator. */
tg_status tg__csv_parse_number(double *out, const char *cell, char separator);

#endif
