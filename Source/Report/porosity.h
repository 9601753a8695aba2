/* Pores and inclusions in results.json, as tables, and on a page. */
#ifndef TG_REPORT_POROSITY_H
#define TG_REPORT_POROSITY_H

#include "Morphometry/pores.h"
#include "Report/page.h"

/* The value of the key `porosity`. */
json_t *tg__json_porosity(const tg__porosity *porosity);

/* pores.csv, and inclusions.csv if there are any. */
tg_status tg__write_pore_tables(tg__output *output, const tg__porosity *porosity);

/* A section with the figures, the sizes and the largest of each kind. */
void tg__page_porosity(tg__page *page, const tg__porosity *porosity);

#endif
