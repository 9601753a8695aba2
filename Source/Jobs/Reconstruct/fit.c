#include "Jobs/Reconstruct/database.h"

#include "Core/options.h"
#include "Core/order.h"

/* A point is doubtful if it is left out by more standard deviations than this, and by that many
 * times the median point. The deviations are generous, as they cover the template's coarseness too:
 * in simulated thoraxes the worst of 25 sound points reaches about 1.3, and seldom 2. */
static const double DOUBTFUL_SD = 2.2, DOUBTFUL_MEDIANS = 4;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tg_reconstruction, tg_reconstruction_free)

void tg_reconstruct_options_init(tg_reconstruct_options *options)
{
    *options = (tg_reconstruct_options){TG_RECONSTRUCT_OPTIONS_VERSION, .alpha = 0.5, .noise_mm = 1,
                                        .bed_normal = {0, 1, 0}, .bed_level_mm = NAN};
}

static tg_status check_options(size_t *method, int *group, const tg_database *database,
                               const tg_reconstruct_options *options)
{
    const char *const *names = tg_reconstruct_methods();
    for (*method = 0; options->method && g_ascii_strcasecmp(options->method, names[*method]) != 0;)
        if (!names[++*method]) {
            g_autofree char *all = g_strjoinv(", ", (char **)names);
            return tg__fail(TG_ERROR_ARGUMENT, "--method takes one of %s, not '%s'", all,
                            options->method);
        }
    if (!(options->alpha >= 0 && options->alpha <= 1000))
        return tg__fail(TG_ERROR_ARGUMENT, "--alpha takes 0 to 1000, not %g", options->alpha);
    if (!(options->noise_mm >= 0 && options->noise_mm <= 1000))
        return tg__fail(TG_ERROR_ARGUMENT, "--noise takes 0 to 1000 mm, not %g", options->noise_mm);
    if (!isnan(options->bed_level_mm) &&
        !isnormal(tg__length(tg__load_doubles(options->bed_normal))))
        return tg__fail(TG_ERROR_ARGUMENT, "--bed-normal must be a direction");
    *group = tg__name_place(database->group_names, options->group);
    if (*group != TG__NO_GROUP || (!options->group && !tg__method_at(*method)->by_group))
        return TG_OK;
    if (!database->group_names->len)
        return tg__fail(TG_ERROR_INPUT, "the database has no groups; build it with --groups");
    g_autoptr(GString) groups = g_string_new(NULL);
    for (guint i = 0; i < database->group_names->len; i++)
        g_string_append_printf(groups, i ? ", %s" : "%s", (char *)database->group_names->pdata[i]);
    return tg__fail(TG_ERROR_ARGUMENT, "name the patient's group with --group: one of %s",
                    groups->str);
}

/* Takes the points that lie farthest from those already taken, which also drops repeats. */
static tg_status spread_points(tg__digitised *out, float (*points)[3], size_t count)
{
    g_autofree float *nearest = NULL;
    TG_ALLOCATE(nearest, count);
    for (size_t next = 0; next < count && out->count < TG__MOST_POINTS;) {
        tg__vec taken = tg__load(points[next]);
        tg__store(out->points[out->count++], taken);
        float farthest = 0;
        next = count;
        for (size_t i = 0; i < count; i++) {
            float distance = (float)tg__distance(taken, tg__load(points[i]));
            nearest[i] = out->count == 1 ? distance : MIN(nearest[i], distance);
            if (nearest[i] > farthest) {
                farthest = nearest[i];
                next = i;
            }
        }
    }
    if (out->count == TG__MOST_POINTS && count > TG__MOST_POINTS)
        tg__notice("using %d evenly spread points of the %zu", TG__MOST_POINTS, count);
    return TG_OK;
}

static tg_status gather_points(tg__digitised *out, const tg_database *database,
                               const tg_points *points)
{
    g_autofree float(*plain)[3] = NULL;
    TG_ALLOCATE(plain, points->count);
    bool seen[TG__MOST_LANDMARKS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < points->count; i++) {
        tg__vec at = tg__load_doubles(points->positions_mm[i]);
        if (isnan(at.x))
            continue;
        if (!(tg__length(at) < 1e6))
            return tg__fail(TG_ERROR_INPUT,
                            "point %zu is over a kilometre away; check the scale: "
                            "points must be millimetres",
                            i + 1);
        const char *name = points->names ? points->names[i] : "";
        int landmark = tg__name_place(database->landmark_names, name);
        if (landmark < 0) {
            tg__store(plain[count++], at);
            continue;
        }
        if (seen[landmark])
            return tg__fail(TG_ERROR_INPUT, "two points are named '%s'; keep one", name);
        seen[landmark] = true;
        out->landmark_numbers[out->landmark_count] = landmark;
        tg__store(out->landmarks[out->landmark_count++], at);
    }
    return spread_points(out, plain, count);
}

/* The place of a point among the plain ones and then the landmarks; SIZE_MAX if it is not used. */
static size_t place_among(const tg__digitised *given, const bool *taken, const double position[3])
{
    float at[3];
    tg__store(at, tg__load_doubles(position));
    for (size_t i = 0; i < given->count + given->landmark_count; i++) {
        const float *own = i < given->count ? given->points[i] : given->landmarks[i - given->count];
        if (!taken[i] && own[0] == at[0] && own[1] == at[1] && own[2] == at[2])
            return i;
    }
    return SIZE_MAX;
}

/* `checked` is NULL unless the method leaves points out. */
static tg_status list_points(tg_reconstruction *result, const tg_points *points,
                             const tg__digitised *given, const tg__suggestion *checked)
{
    size_t most = given->count + given->landmark_count;
    bool taken[TG__MOST_CONTACTS] = {0};
    result->landmark_count = given->landmark_count;
    result->doubtful_point = SIZE_MAX;
    result->point_names = g_new0(char *, most + 1);
    TG_ALLOCATE(result->points_mm, most);
    TG_ALLOCATE(result->left_out_mm, most);
    TG_ALLOCATE(result->left_out_sd, most);
    double worst_sd = DOUBTFUL_SD;
    if (checked)
        worst_sd =
            fmax(worst_sd, DOUBTFUL_MEDIANS * tg__quantile(checked->left_out_sd, NULL, most, 0.5));
    for (size_t i = 0; i < points->count; i++) {
        size_t place = place_among(given, taken, points->positions_mm[i]), n = result->point_count;
        if (place == SIZE_MAX)
            continue;
        taken[place] = true;
        result->point_count++;
        tg__store(result->points_mm[n], tg__load_doubles(points->positions_mm[i]));
        result->point_names[n] = points->names && *points->names[i] ? g_strdup(points->names[i])
                                                                    : g_strdup_printf("%zu", i + 1);
        result->left_out_mm[n] = checked ? checked->left_out_mm[place] : NAN;
        result->left_out_sd[n] = checked ? checked->left_out_sd[place] : NAN;
        if (result->left_out_sd[n] > worst_sd) {
            worst_sd = result->left_out_sd[n];
            result->doubtful_point = n;
        }
    }
    if (result->doubtful_point != SIZE_MAX)
        tg__notice("point %s lies %.0f mm from where the others put it; digitise it again",
                   result->point_names[result->doubtful_point],
                   fabsf(result->left_out_mm[result->doubtful_point]));
    return TG_OK;
}

static tg_status find_misses(tg_reconstruction *result)
{
    size_t count = result->point_count;
    TG_ALLOCATE(result->misses_mm, count);
    g_autoptr(tg__search) search = NULL;
    tg__hit hits[TG__MOST_CONTACTS];
    TG_TRY(tg__search_new(&search, result->surfaces[0].mesh));
    TG_TRY(tg__search_closest(hits, search, result->points_mm, NULL, count, INFINITY));
    for (size_t i = 0; i < count; i++) {
        result->misses_mm[i] = hits[i].distance;
        result->mean_miss_mm += fabsf(hits[i].distance) / (double)count;
    }
    return TG_OK;
}

static tg_status describe_surfaces(tg_reconstruction *result, const tg_database *database,
                                   float (*points)[3], const float *sd_mm)
{
    const tg__anatomy *template = database->atlas->template;
    result->surfaces = g_new0(tg_fitted_surface, template->part_count);
    result->surface_count = template->part_count;
    for (size_t p = 0; p < template->part_count; p++) {
        tg_fitted_surface *surface = &result->surfaces[p];
        tg_mesh part = tg__part_at(template, p, points);
        surface->label = p ? database->organs[p - 1] : 0;
        surface->mean_sd_mm = sd_mm ? 0 : NAN;
        TG_TRY(tg_mesh_copy(&surface->mesh, &part));
        if (sd_mm)
            TG_ALLOCATE(surface->sd_mm, part.vertex_count);
        for (size_t v = 0; sd_mm && v < part.vertex_count; v++) {
            surface->sd_mm[v] = sd_mm[tg__part_start(template, p) + v];
            surface->mean_sd_mm += surface->sd_mm[v] / (double)part.vertex_count;
        }
    }
    return TG_OK;
}

tg_status tg_reconstruct(tg_reconstruction **out, const tg_database *database,
                         const tg_points *points, const tg_reconstruct_options *options)
{
    *out = NULL;
    TG__TAKE_OPTIONS(tg_reconstruct_options, options);
    size_t method, count = database->atlas->template->point_count;
    int group;
    TG_TRY(check_options(&method, &group, database, options));
    tg__digitised given = {.noise_mm = options->noise_mm};
    TG_TRY(gather_points(&given, database, points));
    if (!isnan(options->bed_level_mm)) {
        given.bed_normal = tg__unit(tg__load_doubles(options->bed_normal));
        given.bed_point = tg__scale(given.bed_normal, options->bed_level_mm);
    }

    g_autoptr(tg__cohort) cohort = NULL;
    tg__digitised placed = given;
    tg_transform back;
    TG_TRY(tg__cohort_new(&cohort, database->atlas, group, SIZE_MAX));
    TG_TRY(tg__digitised_check_spread(&placed, cohort));
    TG_TRY(tg__digitised_place(&back, &placed, cohort));
    TG_TRY(tg__digitised_check_fit(&placed, cohort));

    g_autofree float(*fitted)[3] = NULL, *sd_mm = NULL;
    TG_ALLOCATE(fitted, count);
    if (tg__method_at(method)->kind == TG__POSTERIOR)
        TG_ALLOCATE(sd_mm, count);
    tg__random random = tg__random_stream(options->seed, 0);
    tg__suggestion next = {tg__vec_of(NAN, NAN, NAN), .gain = NAN};
    tg__fit_request request = {cohort,         &placed,
                               options->alpha, tg__random_below(&random, cohort->count),
                               .sd_mm = sd_mm, .next = &next};
    TG_TRY(tg__method_run(fitted, tg__method_at(method), &request));
    tg__move_points(fitted, &back, fitted, count);

    g_autoptr(tg_reconstruction) result = g_new0(tg_reconstruction, 1);
    result->method = tg_reconstruct_methods()[method];
    result->next_point_gain = next.gain;
    memcpy(result->next_point_mm, tg__apply(&back, next.at).at, sizeof result->next_point_mm);
    TG_TRY(describe_surfaces(result, database, fitted, sd_mm));
    TG_TRY(list_points(result, points, &given, sd_mm ? &next : NULL));
    TG_TRY(find_misses(result));
    *out = g_steal_pointer(&result);
    return TG_OK;
}

void tg_reconstruction_free(tg_reconstruction *reconstruction)
{
    if (!reconstruction)
        return;
    for (size_t i = 0; i < reconstruction->surface_count; i++) {
        tg_mesh_free(reconstruction->surfaces[i].mesh);
        g_free(reconstruction->surfaces[i].sd_mm);
    }
    g_free(reconstruction->surfaces);
    g_free(reconstruction->points_mm);
    g_free(reconstruction->misses_mm);
    g_strfreev(reconstruction->point_names);
    g_free(reconstruction->left_out_mm);
    g_free(reconstruction->left_out_sd);
    g_free(reconstruction);
}
