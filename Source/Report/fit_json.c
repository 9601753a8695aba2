#include "Report/fit_json.h"

json_t *tg__json_fit(const tg_fit_result *fit)
{
    json_t *object = json_pack("{so}", "point", tg__json_numbers(fit->point_mm, 3));
    if (!isnan(fit->direction[0]))
        json_object_set_new(object, "direction", tg__json_numbers(fit->direction, 3));
    const struct {
        const char *key;
        double value;
    } numbers[] = {{"diameter_mm", fit->diameter_mm},
                   {"angle_degrees", fit->angle_degrees},
                   {"form_mm", fit->form_mm},
                   {"rms_mm", fit->rms_mm}};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (!isnan(numbers[i].value))
            tg__json_set_number(object, numbers[i].key, numbers[i].value);
    return object;
}
