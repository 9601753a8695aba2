/* results.json and the values in it. */
#ifndef TG_REPORT_JSON_H
#define TG_REPORT_JSON_H

#include "IO/json_values.h"
#include "IO/output.h"
#include "tomogauge/metrics.h"

/* null for what is not finite. */
json_t *tg__json_number(double value);
json_t *tg__json_numbers(const double *values, size_t count);
json_t *tg__json_floats(const float *values, size_t count);

static inline void tg__json_set_number(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, tg__json_number(value));
}

/* Stores a struct's number under the field's own name. */
#define TG_SET_FIELD(object, source, field) tg__json_set_number(object, #field, (source)->field)

/* Any bytes, as valid text; null for NULL. */
json_t *tg__json_text(const char *text);
json_t *tg__json_names(const GPtrArray *names);
json_t *tg__json_transform(const tg_transform *transform);
json_t *tg__json_voxel_metrics(const tg_voxel_metrics *metrics);
json_t *tg__json_surface_metrics(const tg_surface_metrics *metrics);
json_t *tg__json_metrics(const tg_metrics *metrics); /* both, as "voxel" and "surface" */
json_t *tg__json_score(const tg_score *score);
const char *tg__lesion_kind_name(tg_lesion_kind kind);

/* Indented, with a final newline; free it with g_free. */
char *tg__json_dump(const json_t *value);

/* An object with `format`, `command` and `provenance` (version, date, command line). */
json_t *tg__results_new(const char *command);

/* Blanks them in a provenance: file names often repeat what a scan's tags say of the patient. */
void tg__withhold_identifiers(json_t *provenance, char *const *identifiers);
tg_status tg__results_write(tg__output *output, const json_t *results);

#endif
