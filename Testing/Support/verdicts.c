#include "verdicts.h"

#include "Geometry/transform.h"
#include "Jobs/Evaluate/evaluation.h"
#include "Simulation/solids.h"

const char *const FAULT_NAMES[] = {"none", "oversize", "shrunk", "crack",
                                   "pore", "whisker",  "chip"};
static const char *const PARTS[] = {"bracket", "lobes", "flange", "hook", "frame"};

static double hook(tg__vec at)
{
    double around = hypot(at.x, at.y) - 6.5, radius = 2.9 + 0.12 * at.y;
    return fmin(radius - hypot(around, at.z - 0.03 * at.x * at.y),
                -ball_depth(at, tg__vec_of(6, -3, 0), 4));
}

static tg_mesh *flange(void)
{
    tg_mesh *solid = NULL;
    g_autoptr(tg_mesh) holes = NULL;
    assert_ok(tg__add_rod(&solid, tg__vec_of(0, 0, 0), tg__vec_of(0, 0, 4), 24));
    assert_ok(tg__add_rod(&solid, tg__vec_of(0, 0, 1), tg__vec_of(0, 0, 13), 13));
    assert_ok(tg__add_rod(&holes, tg__vec_of(0, 0, -1), tg__vec_of(0, 0, 14), 6));
    for (int n = 0; n < 3; n++) {
        tg__vec at = tg__vec_of(9.2 * cos(2.0 * n), 9.2 * sin(2.0 * n), -1);
        assert_ok(tg__add_rod(&holes, at, tg__add(at, tg__vec_of(0, 0, 6)), 2.6));
    }
    assert_ok(tg__cut_away(&solid, holes));
    return solid;
}

static tg_mesh *frame(void)
{
    tg_mesh *solid = NULL;
    assert_ok(tg__add_box(&solid, tg__vec_of(0, 0, 0), tg__vec_of(20, 16, 12)));
    for (int axis = 0; axis < 3; axis++) {
        g_autoptr(tg_mesh) window = NULL;
        tg__vec low = tg__vec_of(5, 3, 3), high = tg__vec_of(17, 13, 9);
        low.at[axis] = -1;
        high.at[axis] = 21;
        assert_ok(tg__add_box(&window, low, high));
        assert_ok(tg__cut_away(&solid, window));
    }
    return solid;
}

static const tg_mesh *part_number(size_t number)
{
    static tg_mesh *made[G_N_ELEMENTS(PARTS)];
    if (!made[0]) {
        assert_ok(tg_phantom_shape_mesh(&made[0], TG_PHANTOM_BRACKET));
        made[1] = solid_mesh(lobes);
        made[2] = flange();
        made[3] = solid_mesh(hook);
        made[4] = frame();
    }
    return made[number];
}

static double between(tg__random *random, double low, double high)
{
    return low + (high - low) * tg__random_uniform(random);
}

/* Gives the mesh of a fault that needs one. It lies on the side that faces away from the middle. */
static tg_mesh *add_fault(tg_phantom_options *o, fault kind, const tg_mesh *part, tg__vec middle,
                          tg__random *random)
{
    g_autoptr(tg__cloud) places = NULL;
    assert_ok(tg__cloud_of_mesh(&places, part, 500));
    tg__vec place, normal;
    do {
        size_t i = tg__random_below(random, places->count);
        place = tg__load(places->points[i]);
        normal = tg__load(places->normals[i]);
    } while (tg__dot(tg__unit(tg__sub(place, middle)), normal) < 0.6);
    tg_mesh *added = NULL;
    o->offset_mm = kind == OVERSIZE ? 1.7 * o->voxel_mm : 0;
    o->scale = kind == SHRUNK ? 0.92 : 1;
    o->crack_mm = kind == CRACK ? between(random, 0.5, 1.5) * o->voxel_mm : 0;
    o->pores = kind == PORE;
    o->pore_mm = 4 * o->voxel_mm;
    if (kind == WHISKER)
        assert_ok(tg__add_rod(&added, tg__step(place, normal, -o->voxel_mm),
                              tg__step(place, normal, 8 * o->voxel_mm), 2 * o->voxel_mm));
    if (kind == CHIP)
        assert_ok(tg__add_ball(&added, place, 10 * o->voxel_mm));
    o->insert_material = kind == CHIP ? TG_SUBSTANCE_AIR : o->material;
    o->inserts = added;
    return added;
}

static void measure_errors(judged *j, const tg_evaluation *e, const tg_mesh *part,
                           const tg_transform *pose, double voxel_mm)
{
    const tg__side *side = &e->measurements[0].comparison.part;
    const tg_grid *grid = &e->findings.scan->grid;
    tg_transform to_index = tg__mm_to_index(grid);
    g_autoptr(tg_mesh) truth = NULL;
    g_autoptr(tg__search) search = NULL;
    g_autofree tg__hit *hits = g_new(tg__hit, side->deviation.count);
    assert_ok(tg_mesh_copy(&truth, part));
    tg_mesh_transform(truth, pose);
    assert_ok(tg__search_new(&search, truth));
    assert_ok(
        tg__search_closest(hits, search, side->points, NULL, side->deviation.count, INFINITY));
    for (size_t v = 0; v < side->deviation.count; v++) {
        double share = side->deviation.areas_mm2[v] / side->due_mm2;
        j->mean_error += share * fabsf(hits[v].distance) / voxel_mm;
        j->covered_share += share * (fabsf(hits[v].distance) <= side->uncertainty_mm[v]);
        tg__vec at = tg__apply(&to_index, tg__load(side->points[v]));
        if (hypot(at.x - (double)(grid->size[0] - 1) / 2, at.y - (double)(grid->size[1] - 1) / 2) <
            4)
            j->axis_error = fmax(j->axis_error, fabsf(hits[v].distance) / voxel_mm);
    }
    j->uncertainty = tg_evaluation_verdict(e)->uncertainty_mm / voxel_mm;
}

static void judge(judged *j, const tg_mesh *part, const tg_phantom_options *o)
{
    g_autoptr(tg_volume) scan = NULL;
    g_autoptr(tg_evaluation) e = NULL;
    tg_transform pose;
    assert_ok(tg_phantom_scan(&scan, &pose, part, o));
    tg_evaluate_options options = one_method(TG_METHOD_REFINED, o->voxel_mm);
    assert_ok(tg_evaluate(&e, scan, part, &options));
    j->verdict = tg_evaluation_verdict(e)->kind;
    j->reason = text_of("%s", tg_evaluation_verdict(e)->reasons[0]);
    j->had_cone = e->findings.had_cone;
    if (j->fault == NO_FAULT)
        measure_errors(j, e, part, &pose, o->voxel_mm);
}

judged judge_phantom(const tg_mesh *part, const tg_phantom_options *options)
{
    judged j = {.material = options->material};
    judge(&j, part, options);
    return j;
}

judged judge_scan(int number, int width)
{
    static const tg_substance MATERIALS[] = {TG_SUBSTANCE_RESIN, TG_SUBSTANCE_ALUMINIUM,
                                             TG_SUBSTANCE_TITANIUM, TG_SUBSTANCE_STEEL};
    tg__random random = tg__random_stream(number, 7);
    size_t which = number / 2 % G_N_ELEMENTS(PARTS);
    const tg_mesh *part = part_number(which);
    judged j = {PARTS[which], MATERIALS[tg__random_below(&random, G_N_ELEMENTS(MATERIALS))],
                .fault = number % 2 ? 1 + number / 2 % (FAULTS - 1) : NO_FAULT};
    tg__vec low, high;
    tg__points_bounds(&low, &high, part->vertices, part->vertex_count);
    tg_phantom_options o;
    tg_phantom_options_init(&o);
    o.seed = number;
    o.width = width;
    o.voxel_mm = tg__distance(low, high) / (width - 12);
    o.material = j.material;
    o.photons = between(&random, 15000, 60000);
    o.rings = between(&random, 0, 0.003);
    o.blur_voxels = between(&random, 0.7, 0.95);
    o.cone_degrees = between(&random, 6, 18);
    o.foam = tg__random_below(&random, 3) == 0;
    g_autoptr(tg_mesh) added =
        add_fault(&o, j.fault, part, tg__scale(tg__add(low, high), 0.5), &random);
    judge(&j, part, &o);
    return j;
}
