/* A table that is written as CSV or shown in a report. */
#ifndef TG_REPORT_TABLE_H
#define TG_REPORT_TABLE_H

#include "Report/json.h"

/* A JSON array of rows, the headings first; cells are text, numbers or null. */
typedef json_t tg__table;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg__table, json_decref)

tg__table *tg__table_new(const char *first_heading, ...) G_GNUC_NULL_TERMINATED;

/* One letter a cell: s is text, f a double, i an int, z a size_t, o a json_t that the table takes
 * over. tg__table_row begins a row; tg__table_cells goes on with the last, headings included. */
void tg__table_row(tg__table *table, const char *kinds, ...);
void tg__table_cells(tg__table *table, const char *kinds, ...);

/* A cell that shows four decimals, or "< 0.0001", and is written in full. */
json_t *tg__p_value_cell(double p);

/* Text that a spreadsheet would take for a formula is kept as text. */
tg_status tg__table_write(tg__output *output, const char *name, const tg__table *table);

#endif
