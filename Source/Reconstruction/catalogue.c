#include "Reconstruction/catalogue.h"

const char *const *tg_reconstruct_methods(void)
{
    static const char *const names[TG_RECONSTRUCT_METHOD_COUNT + 1] = {
        "posterior", "7A",    "9A", "7AA", "F3", "F7",  "F12",
        "F12A",      "F12AS", "M1", "M2",  "M3", "M3S", "SDM"};
    return names;
}

const tg__method *tg__method_at(size_t index)
{
    static const tg__method methods[TG_RECONSTRUCT_METHOD_COUNT] = {
        {"Gaussian-process posterior", .kind = TG__POSTERIOR},
        {"7-parameter affine, random model", TG__RANDOM_MODEL, .parameters = 7},
        {"9-parameter affine, random model", TG__RANDOM_MODEL, .parameters = 9},
        {"7-parameter affine, average model", TG__AVERAGE_MODEL, .parameters = 7},
        {"FFD on a grid of 3, random model", TG__RANDOM_MODEL, 7, .grid = 3},
        {"FFD up to a grid of 7, random model", TG__RANDOM_MODEL, 7, .grid = 7},
        {"FFD up to a grid of 12, random model", TG__RANDOM_MODEL, 7, .grid = 12},
        {"F12 with the average model", TG__AVERAGE_MODEL, 7, .grid = 12},
        {"F12A within the group", TG__AVERAGE_MODEL, 7, 12, .by_group = true},
        {"F12 with a selected model", TG__SELECTED_MODEL, .organs = TG__WITH_OUTER},
        {"M1 with organs selected separately", TG__SELECTED_MODEL, .organs = TG__SEPARATE},
        {"M2 with organ size and position corrected", TG__SELECTED_MODEL, .organs = TG__CORRECTED},
        {"M3 within the group", TG__SELECTED_MODEL, .organs = TG__CORRECTED, .by_group = true},
        {"statistical deformation model", .kind = TG__DEFORMATION_MODEL}};
    return &methods[index];
}

tg_status tg__method_run(float (*out)[3], const tg__method *method, tg__fit_request *request)
{
    const tg__cohort *cohort = request->cohort;
    const tg__digitised *digitised = request->digitised;
    if (method->kind == TG__POSTERIOR)
        return tg__fit_posterior(out, request->sd_mm, request->next, cohort, digitised);
    if (method->kind == TG__DEFORMATION_MODEL)
        return tg__fit_deformation_model(out, cohort, digitised, request->alpha);
    if (method->kind == TG__SELECTED_MODEL) {
        if (!request->selection.outer)
            TG_TRY(tg__select_models(&request->selection, cohort, digitised, request->alpha));
        return tg__fit_selected(out, &request->selection, digitised, method->organs,
                                request->alpha);
    }
    const tg__member *model =
        method->kind == TG__AVERAGE_MODEL ? &cohort->average : cohort->members[request->model];
    return tg__fit_model(out, model, digitised, method->parameters, method->grid, request->alpha);
}
