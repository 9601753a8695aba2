/* A batch's characteristics on its page. */
#ifndef TG_REPORT_CAPABILITY_H
#define TG_REPORT_CAPABILITY_H

#include "Report/page.h"

/* A section with a table and control charts, if the batch's `results` have `characteristics`.
 * `links` leads to each job's report. */
void tg__page_capability(tg__page *page, const json_t *results, json_t *links);

#endif
