/* A batch's summary.csv and its index page. */
#ifndef TG_REPORT_BATCH_H
#define TG_REPORT_BATCH_H

#include "Report/json.h"
#include "tomogauge/batch.h"

/* `results` has a row of plain values for each job under "jobs". `links` has for each the way to
 * its report, or null. */
tg_status tg__write_batch_report(tg__output *output, const json_t *results, json_t *links,
                                 const tg_batch_counts *counts);

/* The same for jobs of `analyse`. */
tg_status tg__write_analyses_report(tg__output *output, const json_t *results, json_t *links,
                                    const tg_batch_counts *counts);

#endif
