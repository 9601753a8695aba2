/* A fitted shape in JSON. */
#ifndef TG_REPORT_FIT_JSON_H
#define TG_REPORT_FIT_JSON_H

#include "Report/json.h"
#include "tomogauge/fit.h"

/* `point`, `direction`, `diameter_mm`, `angle_degrees`, `form_mm` and `rms_mm`, less those that are
 * NaN. */
json_t *tg__json_fit(const tg_fit_result *fit);

#endif
