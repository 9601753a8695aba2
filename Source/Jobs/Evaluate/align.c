/* The `align` job: an evaluation as far as the pose. */
#include "Jobs/Evaluate/options.h"
#include "Jobs/Evaluate/pair.h"

/* With less than this share of the smaller surface on the other, they are not the same part. */
static const double LEAST_OVERLAP = 0.4;

static tg_status resolve(tg_evaluate_options **out, const tg_align_options *align,
                         const tg_segment_options *segment, const tg_read_options *read)
{
    tg_evaluate_options options;
    tg_evaluate_options_init(&options);
    options.align = align;
    options.segment = segment;
    options.read = read;
    TG_TRY(tg__evaluate_options_resolve(out, &options));
    return tg_method_choose((*out)->methods, NULL, (*out)->segment);
}

static tg_status give_surfaces(tg_mesh *surfaces[2], tg__located *located,
                               const tg__nominal *nominal, tg_method method)
{
    g_autoptr(tg_mesh) measured = g_steal_pointer(&located->mesh);
    if (located->ct) {
        g_auto(tg__ct_part) part = {0};
        TG_TRY(tg__ct_segment(&part, located->ct, NULL, method, 0));
        TG_TRY(tg__segmented_surface(&measured, part.segmented));
    }
    TG_TRY(tg_mesh_copy(&surfaces[1], nominal->solid ? nominal->solid : nominal->mesh));
    surfaces[0] = g_steal_pointer(&measured);
    return TG_OK;
}

static tg_status align(tg_alignment *out, tg_mesh *surfaces[2], tg__input *measured,
                       tg__nominal *nominal, const tg_evaluate_options *options)
{
    g_auto(tg__located) located = {0};
    TG_TRY(tg__locate(&located, measured, nominal, options));
    *out = located.alignment;
    if (!out->mismatch && options->align->kind <= TG_ALIGN_VTK_ICP &&
        located.fit * MAX(nominal->area_mm2 / located.area_mm2, 1) < LEAST_OVERLAP)
        out->mismatch = TG_MISMATCH_OTHER_PART;
    return surfaces ? give_surfaces(surfaces, &located, nominal, options->methods[0]) : TG_OK;
}

tg_status tg_align_pair(tg_alignment *out, tg_mesh *surfaces[2], const tg_input *measured,
                        const tg_input *reference, const tg_align_options *given,
                        const tg_segment_options *segment)
{
    g_autoptr(tg_evaluate_options) options = NULL;
    g_auto(tg__input) of_measured = {0}, of_reference = {0};
    g_autoptr(tg__nominal) nominal = NULL;
    if (surfaces)
        surfaces[0] = surfaces[1] = NULL;
    TG_TRY(resolve(&options, given, segment, NULL));
    TG_TRY(tg__input_copy(&of_reference, reference));
    TG_TRY(tg__nominal_of_input(&nominal, &of_reference, options));
    TG_TRY(tg__input_copy(&of_measured, measured));
    return align(out, surfaces, &of_measured, nominal, options);
}

tg_status tg_align(tg_alignment *out, const tg_mesh *reference, const tg_mesh *scanned,
                   const tg_align_options *options)
{
    return tg_align_pair(out, NULL, &(tg_input){.mesh = scanned}, &(tg_input){.mesh = reference},
                         options, NULL);
}

tg_status tg_align_files(tg_alignment *out, tg_mesh *surfaces[2], const char *measured_path,
                         const char *reference_path, const tg_align_options *given,
                         const tg_segment_options *segment, const tg_read_options *read)
{
    g_autoptr(tg_evaluate_options) options = NULL;
    g_auto(tg__input) measured = {0}, reference = {0};
    g_autoptr(tg__nominal) nominal = NULL;
    if (surfaces)
        surfaces[0] = surfaces[1] = NULL;
    TG_TRY(resolve(&options, given, segment, read));
    TG_TRY(tg__input_read(&reference, reference_path, options->read, true));
    TG_TRY(tg__blame(tg__nominal_of_input(&nominal, &reference, options), reference_path));
    TG_TRY(tg__input_read(&measured, measured_path, options->read, false));
    return tg__blame(align(out, surfaces, &measured, nominal, options), measured_path);
}
