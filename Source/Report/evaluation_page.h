/* The parts of an evaluation's page. Its places are all in the reference's frame. */
#ifndef TG_REPORT_EVALUATION_PAGE_H
#define TG_REPORT_EVALUATION_PAGE_H

#include "Report/evaluation.h"

/* The verdict, with up to `most_reasons`. */
void tg__page_verdict(tg__page *page, const tg__findings *f, size_t most_reasons);

/* In micrometres or millimetres. `sign` goes before what is not negative. */
void tg__page_length(tg__page *page, const char *label, const char *sign, double mm);

/* A map's picture with its colour bar. */
void tg__page_still(tg__page *page, GBytes *png, const char *label, const tg__colour_scale *scale);

/* The sheet that is printed first. */
void tg__page_certificate(tg__page *page, const tg__findings *f, const tg__illustrations *shown,
                          const json_t *results);

/* The 3D part with its markers and slices. */
void tg__page_part(tg__page *page, const tg__findings *f, const tg__illustrations *shown);

/* The tables of findings, characteristics and features, whose rows the explorer finds by order. */
void tg__page_finding_tables(tg__page *page, const tg__findings *f, const tg__illustrations *shown);

/* With `most_rows` above 0, only so many of those that do not pass. */
tg__table *tg__characteristics_table(const tg__dimensions *dimensions, size_t most_rows);

void tg__page_budget(tg__page *page, const tg__budget *budget);

/* Overlap, the other methods, and the definitions. */
void tg__page_research(tg__page *page, const tg__findings *f, const tg__illustrations *shown,
                       json_t *results);

/* As percentages; those under `least` are left out. */
void tg__plot_spread(json_t *plot, const char *name, const char *style, const tg__spread *spread,
                     double least);

/* A number that shows with so many decimals, and is saved in full. */
json_t *tg__fixed_cell(double value, int decimals);

static inline const tg__dimensions *tg__first_dimensions(const tg__findings *f)
{
    return g_array_index(f->parts, tg__part, 0).dimensions;
}

#define TG__DEVIATION_LABEL "Deviation: blue is missing material, red is excess"

#endif
