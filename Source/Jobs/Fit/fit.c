#include "Geometry/primitive.h"
#include "Report/fit_json.h"

tg_status tg_fit(tg_fit_result *out, tg_fit_kind kind, const tg_points *points)
{
    if (!tg_fit_kind_name(kind))
        return tg__fail(TG_ERROR_ARGUMENT, "%d is not a kind of fit", (int)kind);
    g_autofree tg__vec *at = NULL;
    TG_ALLOCATE(at, points->count);
    for (size_t i = 0; i < points->count; i++) {
        at[i] = tg__load_doubles(points->positions_mm[i]);
        if (!isfinite(tg__dot(at[i], at[i])))
            return tg__fail(TG_ERROR_INPUT, "point %zu is not finite; remove it", i + 1);
    }
    tg__primitive shape;
    double rms_mm;
    TG_TRY(tg__fit_search(&shape, &rms_mm, kind, (tg__fit_points){points->count, at, NULL}));
    *out = tg__primitive_describe(&shape);
    out->rms_mm = rms_mm;
    return tg__minimum_zone(&out->form_mm, &shape, at, points->count);
}

char *tg_fit_json(const tg_fit_result *fit)
{
    g_autoptr(json_t) object = json_pack("{ss}", "kind", tg_fit_kind_name(fit->kind));
    json_object_update_new(object, tg__json_fit(fit));
    return tg__json_dump(object);
}
