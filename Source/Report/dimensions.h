/* Features and characteristics, as JSON and as tables. Places are in the reference's frame. */
#ifndef TG_REPORT_DIMENSIONS_H
#define TG_REPORT_DIMENSIONS_H

#include "Inspection/Dimensions/dimensions.h"
#include "Report/table.h"

/* Both give an empty list for NULL. */
json_t *tg__json_features(const tg__dimensions *dimensions);
json_t *tg__json_characteristics(const tg__dimensions *dimensions);

/* "hole", "boss", "fillet", "ball" and so on. */
const char *tg__feature_word(const tg__feature *feature);

/* Why a feature has no measurement. */
const char *tg__unmeasured_reason(const tg__fitted *fitted);

/* As on a drawing: "Ø3.5 -0.04/+0.04", or "0.1 to A B C". Free it with g_free. */
char *tg__requirement_text(const tg__requirement *requirement);

tg__table *tg__features_table(const tg__dimensions *dimensions);
tg__table *tg__plan_table(const tg__plan *plan);

/* One row a characteristic of each part that is added. */
tg__table *tg__first_article_new(void);
void tg__first_article_add(tg__table *table, const char *part, const tg__dimensions *dimensions);

#endif
