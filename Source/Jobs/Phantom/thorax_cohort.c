#include "tomogauge/thorax.h"

#include "Core/options.h"
#include "Geometry/field.h"
#include "IO/files.h"
#include "Reconstruction/layout.h"
#include "Report/table.h"
#include "Simulation/thorax.h"

static const char *const LANDMARKS[] = {"clavicle-right", "clavicle-left"};

void tg_thorax_options_init(tg_thorax_options *options)
{
    *options = (tg_thorax_options){TG_THORAX_OPTIONS_VERSION, .subjects = 22, .spacing_mm = 4};
}

typedef struct subject {
    char *name;
    const char *labels_path;
    float clavicles[2][3];
    tg__digitised digitised;
} subject;

typedef struct cohort {
    const tg_thorax_options *options;
    subject *subjects;
} cohort;

static tg_status simulate(size_t index, void *payload)
{
    const cohort *job = payload;
    subject *s = &job->subjects[index];
    tg__random random = tg__random_stream(job->options->seed, index);
    g_autoptr(tg_volume) labels = NULL;
    g_autoptr(tg__mask) body = NULL;
    g_autoptr(tg_mesh) skin = NULL;
    g_autoptr(tg__anatomy) anatomy = NULL;
    g_autoptr(tg__search) search = NULL;
    TG_TRY(tg__thorax_new(&labels, s->clavicles, index % 2, job->options->spacing_mm, &random));
    TG_TRY(tg__volume_write(labels, s->labels_path));
    TG_TRY(tg__mask_from_labels(&body, labels, 0));
    TG_TRY(tg__isosurface(&skin, body, NULL));
    TG_TRY(tg__anatomy_new(&anatomy, skin, 1, s->clavicles, 2));
    TG_TRY(tg__search_new(&search, skin));
    return tg__layout_digitise(&s->digitised, anatomy, search, 0, TG__ON_BACK | TG__ON_SHOULDERS, 1,
                               &random);
}

static tg_status write_points(tg__output *output, const char *folder, const subject *s,
                              const float (*landmarks)[3], size_t skin_points)
{
    g_autoptr(tg__table) table = tg__table_new("name", "x", "y", "z", NULL);
    for (size_t i = 0; i < 2 + skin_points; i++) {
        const float *at = i < 2 ? landmarks[i] : s->digitised.points[i - 2];
        tg__table_row(table, "sfff", i < 2 ? LANDMARKS[i] : "", at[0], at[1], at[2]);
    }
    g_autofree char *name = g_strdup_printf("%s/%s.csv", folder, s->name);
    return tg__table_write(output, name, table);
}

tg_status tg_thorax_cohort_write(const char *folder, const tg_thorax_options *options)
{
    TG__TAKE_OPTIONS(tg_thorax_options, options);
    if (options->subjects < 1 || options->subjects > 2000)
        return tg__fail(TG_ERROR_ARGUMENT, "--subjects takes 1 to 2000, not %d", options->subjects);
    if (!(options->spacing_mm >= 0.5 && options->spacing_mm <= 25))
        return tg__fail(TG_ERROR_ARGUMENT, "a thorax takes voxels of 0.5 to 25 mm, not %g",
                        options->spacing_mm);
    g_autoptr(tg__output) output = NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree subject *subjects = NULL;
    TG_TRY(tg__output_folder(&output, folder, "thorax"));
    TG_ALLOCATE(subjects, options->subjects);
    for (int i = 0; i < options->subjects; i++) {
        g_ptr_array_add(names, subjects[i].name = g_strdup_printf("simulated-%02d", i + 1));
        g_autofree char *file = g_strdup_printf("labels/%s.nrrd", subjects[i].name);
        subjects[i].labels_path = tg__output_path(output, file);
    }
    TG_TRY(tg__parallel("simulating", options->subjects, simulate, &(cohort){options, subjects}));
    g_autoptr(tg__table) groups = tg__table_new("name", "group", NULL);
    for (int i = 0; i < options->subjects; i++) {
        const subject *s = &subjects[i];
        tg__table_row(groups, "ss", s->name, i % 2 ? "female" : "male");
        TG_TRY(write_points(output, "landmarks", s, s->clavicles, 0));
        TG_TRY(write_points(output, "points", s, s->digitised.landmarks, s->digitised.count));
    }
    TG_TRY(tg__table_write(output, "groups.csv", groups));
    return tg__output_commit(output);
}
