#include "solids.h"

#include "Geometry/field.h"

enum {
    STEPS = 88
};
static const double STEP_MM = 0.25;

double ball_depth(tg__vec at, tg__vec centre, double radius)
{
    return radius - tg__distance(at, centre);
}

double box_depth(tg__vec at, tg__vec half_sides)
{
    return fmin(half_sides.x - fabs(at.x),
                fmin(half_sides.y - fabs(at.y), half_sides.z - fabs(at.z)));
}

double rod_depth(tg__vec at, double radius, double half_length)
{
    return fmin(radius - sqrt(at.x * at.x + at.y * at.y), half_length - fabs(at.z));
}

double lobes(tg__vec at)
{
    const tg__vec centres[] = {{{-1, -1, -1}}, {{5.5, -1, -1}}, {{-1, 5.5, -1}}, {{-1, -1, 5.5}}};
    const double radii[] = {6, 4.2, 3.2, 2.3};
    double sum = 0;
    for (int i = 0; i < 4; i++)
        sum += exp(1.5 * ball_depth(at, centres[i], radii[i]));
    return log(sum) / 1.5;
}

static double coordinate(int64_t index)
{
    return ((double)index - STEPS / 2.0 + 0.43) * STEP_MM;
}

tg_mesh *solid_mesh(solid depth)
{
    tg_grid grid = tg_grid_make(STEPS, STEPS, STEPS, STEP_MM);
    grid.origin_mm[0] = grid.origin_mm[1] = grid.origin_mm[2] = coordinate(0);
    g_autoptr(tg_volume) depths = NULL;
    g_autoptr(tg__mask) mask = NULL;
    assert_ok(tg_volume_new(&depths, &grid, TG_FLOAT32));
#pragma omp parallel for
    for (int64_t i = 0; i < (int64_t)STEPS * STEPS * STEPS; i++)
        ((float *)depths->voxels)[i] =
            (float)(depth(tg__vec_of(coordinate(i % STEPS), coordinate(i / STEPS % STEPS),
                                     coordinate(i / STEPS / STEPS))) /
                    STEP_MM);
    tg__field field = tg__volume_field(depths);
    tg_mesh *mesh;
    assert_ok(tg__field_mask(&mask, &field, &grid));
    assert_ok(tg__isosurface(&mesh, mask, &field));
    return mesh;
}

tg_phantom_options small_phantom(uint64_t seed)
{
    tg_phantom_options options;
    tg_phantom_options_init(&options);
    options.seed = seed;
    options.width = 96;
    options.voxel_mm = TEST_VOXEL_MM;
    return options;
}

scanned scan_solid(solid depth, tg_phantom_options options)
{
    scanned s = {.part = solid_mesh(depth)};
    assert_ok(tg_phantom_scan(&s.scan, &s.pose, s.part, &options));
    return s;
}

void scanned_clear(scanned *s)
{
    tg_mesh_free(s->part);
    tg_volume_free(s->scan);
}

tg_evaluate_options one_method(tg_method method, double tolerance_mm)
{
    tg_evaluate_options options;
    tg_evaluate_options_init(&options);
    options.methods[0] = method;
    options.method_count = 1;
    options.tolerance_mm = tolerance_mm;
    return options;
}

json_t *evaluated(const tg_volume *scan, const tg_mesh *reference, tg_evaluate_options options)
{
    tg_evaluation *evaluation;
    assert_ok(tg_evaluate(&evaluation, scan, reference, &options));
    g_autofree char *text = tg_evaluation_json(evaluation);
    tg_evaluation_free(evaluation);
    return parse_json(text);
}

void assert_verdict(json_t *results, const char *verdict, const char *reason)
{
    g_autofree char *reasons = tg__json_dump(json_at(results, "verdict_reasons"));
    require(g_strcmp0(json_string_value(json_at(results, "verdict")), verdict) == 0, "not %s: %s",
            verdict, reasons);
    assert_contains(reasons, reason);
}

double pose_error(const tg_transform *found, const tg_transform *truth, const tg_mesh *mesh)
{
    double sum = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        sum += pow(tg__distance(tg__apply(found, tg__load(mesh->vertices[v])),
                                tg__apply(truth, tg__load(mesh->vertices[v]))),
                   2);
    return sqrt(sum / (double)mesh->vertex_count);
}

tg_transform transform_at(json_t *root, const char *path)
{
    tg_transform transform;
    for (int i = 0; i < 16; i++)
        transform.m[i / 4][i % 4] = number_at(root, text_of("%s.%d.%d", path, i / 4, i % 4));
    return transform;
}
