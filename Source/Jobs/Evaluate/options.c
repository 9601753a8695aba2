/* The options of `evaluate`. A row here is a flag of the command, a column of a batch and a keyword
 * in Python. */
#include "Jobs/Evaluate/options.h"

#include "Core/options.h"
#include "Geometry/mesh.h"
#include "IO/input.h"
#include "Metrics/deviation.h"
#include "Registration/align.h"
#include "Segmentation/methods.h"

static tg_status parse_pass_area(void *options, const char *text, tg_settings *settings)
{
    (void)settings;
    double percent;
    TG_TRY(tg__parse_numbers(&percent, NULL, 1, 1, "pass-area", text));
    ((tg_evaluate_options *)options)->pass_share = percent / 100;
    return TG_OK;
}

static tg_status parse_methods(void *options, const char *text, tg_settings *settings)
{
    (void)settings;
    tg_evaluate_options *o = options;
    g_auto(GStrv) names = g_strsplit(text, ",", TG_MOST_METHODS);
    for (o->method_count = 0; names[o->method_count]; o->method_count++) {
        int method;
        TG_TRY(tg__parse_choice(&method, "methods", g_strstrip(names[o->method_count]),
                                TG__METHOD_NAMES));
        o->methods[o->method_count] = method;
    }
    return TG_OK;
}

static tg_status parse_save(void *options, const char *text, tg_settings *settings)
{
    (void)settings;
    static const char *const KINDS[] = {"masks",         "surfaces", "dicom", "plan",
                                        "first-article", "all",      NULL};
    static const unsigned FLAGS[] = {TG_SAVE_MASKS,         TG_SAVE_SURFACES,
                                     TG_SAVE_DICOM,         TG_SAVE_PLAN,
                                     TG_SAVE_FIRST_ARTICLE, TG_SAVE_MASKS | TG_SAVE_SURFACES};
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    for (char **name = names; *name; name++) {
        int kind;
        TG_TRY(tg__parse_choice(&kind, "save", *name, KINDS));
        ((tg_evaluate_options *)options)->save |= FLAGS[kind];
    }
    return TG_OK;
}

/* It lies in the reference's frame, so it has the reference's unit. */
static tg_status parse_ignore(void *options, const char *path, tg_settings *settings)
{
    tg_evaluate_options *o = options;
    tg_mesh *mesh;
    TG_TRY(tg_mesh_read(&mesh, path, o->read));
    o->ignore = tg__settings_own(settings, mesh, (GDestroyNotify)tg_mesh_free);
    return TG_OK;
}

static tg_status parse_laplacian(void *options, const char *text, tg_settings *settings)
{
    (void)text, (void)settings;
    tg_evaluate_options *o = options;
    o->smoothing = TG_SMOOTHING_LAPLACIAN;
    return o->smoothing_iterations ? TG_OK
                                   : tg__fail(TG_ERROR_ARGUMENT, "--laplacian needs --smooth");
}

/* A threshold or a model that the user gives is what the user wants judged. */
static tg_status judge_given_method(void *options, tg_settings *settings)
{
    tg_evaluate_options *o = options;
    if (tg__settings_text(settings, "methods") ||
        (isnan(o->segment->threshold) && !o->segment->classifier))
        return TG_OK;
    memmove(o->methods + 1, o->methods, o->method_count++ * sizeof *o->methods);
    o->methods[0] = o->segment->classifier ? TG_METHOD_CLASSIFIER : TG_METHOD_THRESHOLD;
    return TG_OK;
}

#define FIELD(field) TG__FIELD(tg_evaluate_options, field)

static const tg__option_row ROWS[] = {
    {"tolerance", "MM", "Give a verdict at this tolerance", FIELD(tolerance_mm)},
    {"pass-area", "PERCENT", "The area that must be within it (default: 99)",
     .parse = parse_pass_area},
    {"plan", "FILE", "A table of the dimensions and tolerances that the drawing requires",
     FIELD(plan), .kind = TG_OPTION_PATH},
    {"datums", "NAMES",
     "Take deviations in this datum frame, such as \"A B C\", not at the best fit", FIELD(datums)},
    {"partial", NULL, "Judge what was scanned, however little of the reference", FIELD(partial)},
    {"excerpt", NULL, "The reference was cut from the scanned anatomy", FIELD(excerpt)},
    {"ignore", "MESH", "Leave out what lies in this mesh, in the reference's frame",
     .kind = TG_OPTION_PATH, .parse = parse_ignore},
    {"outer", NULL, "Judge the outside only", FIELD(outer)},
    {"accuracy", "MM", "A surface scanner's stated accuracy", FIELD(accuracy_mm), .most = INFINITY},
    {"max-pore", "MM", "Fail a pore wider than this", FIELD(max_pore_mm), .most = INFINITY},
    {"max-porosity", "PERCENT", "Fail if pores take more of the volume",
     FIELD(max_porosity_percent), .most = 100},
    {"min-wall", "MM", "Fail a wall thinner than this", FIELD(min_wall_mm), .most = INFINITY},
    {"methods", "LIST",
     "Of refined, otsu, gmm, region-growing (the default four), threshold and classifier; the "
     "first is judged",
     .kind = TG_OPTION_WORDS, .parse = parse_methods},
    {"budget", NULL, "Also find where the error comes from", FIELD(budget)},
    {"percentile", "P", "A further Hausdorff percentile (default: 99)", FIELD(percentile)},
    {"save", "LIST",
     "Also write masks, surfaces, all (those two), dicom (which names the patient), plan (one to "
     "start from) or first-article",
     .kind = TG_OPTION_WORDS, .parse = parse_save},
    {"title", "TEXT", "The report's title", FIELD(title)},
    {"part", "TEXT", "For the certificate: the part's name or number", FIELD(part)},
    {"job", "TEXT", "For the certificate: the job or order", FIELD(job)},
    {"printer", "TEXT", "For the certificate: the printer or machine", FIELD(printer)},
    {"part-material", "TEXT", "For the certificate: what the part is made of",
     FIELD(part_material)},
    {"operator", "TEXT", "For the certificate: who inspected it", FIELD(operator_name)},
    {"back-link", "PAGE", "Link the report to this page, such as ../index.html", FIELD(back_link)},
    {FIELD(align), .nested = tg_align_option_table},
    {FIELD(segment), .nested = tg_segment_option_table},
    {"smooth", "N", "Smooth the surface N times, keeping its volume; try 20",
     FIELD(smoothing_iterations)},
    {"laplacian", NULL, "Smooth by the plain Laplacian, which shrinks", .parse = parse_laplacian},
    {FIELD(read), .nested = tg_read_option_table},
    {0}};

const tg_option_table *tg_evaluate_option_table(void)
{
    static const tg_evaluate_options DEFAULTS = {
        .version = TG_EVALUATE_OPTIONS_VERSION,
        .methods = {TG_METHOD_REFINED, TG_METHOD_OTSU, TG_METHOD_GMM, TG_METHOD_REGION_GROWING},
        .method_count = 4,
        .tolerance_mm = NAN,
        .pass_share = 0.99,
        .percentile = 99,
        .max_pore_mm = NAN,
        .max_porosity_percent = NAN,
        .min_wall_mm = NAN};
    static const tg_option_table TABLE = {"tg_evaluate_options",
                                          &DEFAULTS,
                                          {offsetof(tg_evaluate_options, partial), sizeof DEFAULTS},
                                          .rows = ROWS,
                                          .finish = judge_given_method};
    return &TABLE;
}

void(tg_evaluate_options_init)(tg_evaluate_options *options)
{
    tg_options_init(options, 1, tg_evaluate_option_table());
}

static tg_status check_options(const tg_evaluate_options *o)
{
    TG_TRY(tg__check_tolerance(o->tolerance_mm, o->percentile));
    TG_TRY(tg__check_smoothing(o->smoothing_iterations));
    if (!(o->pass_share >= 0.5 && o->pass_share <= 1))
        return tg__fail(TG_ERROR_ARGUMENT, "--pass-area takes a percentage from 50 to 100, not %g",
                        100 * o->pass_share);
    if (o->method_count < 1 || o->method_count > TG_MOST_METHODS)
        return tg__fail(TG_ERROR_ARGUMENT, "--methods takes 1 to %d methods", TG_MOST_METHODS);
    for (size_t i = 0; i < o->method_count; i++) {
        TG_TRY(tg__check_segment_options(o->segment, o->methods[i]));
        for (size_t earlier = 0; earlier < i; earlier++)
            if (o->methods[earlier] == o->methods[i])
                return tg__fail(TG_ERROR_ARGUMENT, "--methods lists %s twice",
                                tg_method_name(o->methods[i]));
    }
    return tg__check_align_options(o->align);
}

typedef struct resolved {
    tg_evaluate_options options; /* first, so that its address is that of the whole */
    tg_read_options read;
    tg_segment_options segment;
    tg_align_options align;
    GPtrArray *copies;
} resolved;

static void *keep(resolved *r, void *copy)
{
    g_ptr_array_add(r->copies, copy);
    return copy;
}

/* A pose that was written for a mesh in another unit has that unit's scale in it. */
static void drop_unit(tg_transform *pose, double unit_mm)
{
    const double rounding = 1e-4;
    if (unit_mm > 0 && fabs(cbrt(tg__determinant(pose)) / unit_mm - 1) < rounding)
        *pose = tg__then(tg__scaling(tg__scale(tg__vec_of(1, 1, 1), 1 / unit_mm)), *pose);
}

tg_status tg__evaluate_options_resolve(tg_evaluate_options **out, const tg_evaluate_options *given)
{
    *out = NULL;
    resolved *r = g_new0(resolved, 1);
    r->copies = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(tg_evaluate_options) o = &r->options;
    TG_TRY(tg__options_copy(o, given, tg_evaluate_option_table()));
    TG_TRY(tg__read_options(&r->read, o->read));
    TG_TRY(tg__options_copy(&r->segment, o->segment, tg_segment_option_table()));
    TG_TRY(tg__options_copy(&r->align, o->align, tg_align_option_table()));
    drop_unit(&r->align.reference_to_scan, r->read.mesh_unit_mm);
    o->read = &r->read;
    o->segment = &r->segment;
    o->align = &r->align;
    TG_TRY(check_options(o));
    for (const tg__option_row *row = ROWS; row->name || row->nested; row++)
        if (row->field_type == TG__FIELD_TEXT) {
            const char **text = (const char **)((char *)o + row->offset);
            *text = keep(r, g_strdup(*text));
        }
    r->segment.seeds_mm = keep(
        r, g_memdup2(r->segment.seeds_mm, r->segment.seed_count * sizeof *r->segment.seeds_mm));
    *out = g_steal_pointer(&o);
    return TG_OK;
}

void tg__evaluate_options_free(tg_evaluate_options *options)
{
    if (options)
        g_ptr_array_unref(((resolved *)options)->copies);
    g_free(options);
}
