/* align --ffd: its transform, what it carries, and anatomy that only one side has. */
#include "populations.h"

#include "Geometry/field.h"
#include "IO/files.h"

static tg__vec truth_of(tg__vec p)
{
    tg_transform pose = pose_of(5);
    return tg__apply(&pose, tg__vec_of(p.x, p.y + 0.6 * sin(p.x / 12), p.z * (1.04 + p.x / 500)));
}

static tg_mesh *write_pair(void)
{
    tg_mesh *moving = pear_mesh(1, 4);
    g_autoptr(tg_mesh) fixed = NULL;
    assert_ok(tg_mesh_copy(&fixed, moving));
    for (size_t v = 0; v < fixed->vertex_count; v++)
        tg__store(fixed->vertices[v], truth_of(tg__load(fixed->vertices[v])));
    assert_ok(tg_mesh_write(moving, "moving.ply"));
    assert_ok(tg_mesh_write(fixed, "fixed.ply"));
    tg_transform pose = pose_of(5);
    assert_ok(tg_transform_write(&pose, "pose.tfm"));
    return moving;
}

static double mean_error(const tg_mesh *moving, const char *path)
{
    g_autoptr(tg_mesh) moved = mesh_at(path);
    double sum = 0;
    for (size_t v = 0; v < moving->vertex_count; v++)
        sum += tg__distance(tg__load(moved->vertices[v]), truth_of(tg__load(moving->vertices[v])));
    return sum / (double)moving->vertex_count;
}

static GArray *numbers_after(const char *text, const char *heading)
{
    GArray *numbers = g_array_new(false, false, sizeof(double));
    for (char *at = strstr(text, heading) + strlen(heading); *at == ' ';)
        g_array_append_vals(numbers, &(double){g_ascii_strtod(at, &at)}, 1);
    return numbers;
}

/* As ITK defines its composite of an affine transform and a cubic B-spline. */
static tg__vec through_file(const char *text, tg__vec point)
{
    const char *spline = strstr(text, "BSplineTransform_double_3_3");
    g_autoptr(GArray) affine = numbers_after(text, "\nParameters:"),
                      shifts = numbers_after(spline, "\nParameters:"),
                      fixed = numbers_after(spline, "FixedParameters:");
    const double *grid = (double *)fixed->data, *m = (double *)affine->data;
    tg__vec moved = point, out;
    for (size_t node = 0, count = shifts->len / 3; node < count; node++) {
        double weight = 1;
        for (size_t axis = 0, rest = node; axis < 3; rest /= (size_t)grid[axis++]) {
            double u = fabs((point.at[axis] - grid[3 + axis]) / grid[6 + axis] -
                            (double)(rest % (size_t)grid[axis]));
            weight *= u < 1 ? (4 - 6 * u * u + 3 * u * u * u) / 6 : u < 2 ? pow(2 - u, 3) / 6 : 0;
        }
        for (size_t axis = 0; axis < 3; axis++)
            moved.at[axis] += weight * g_array_index(shifts, double, axis *count + node);
    }
    for (int axis = 0; axis < 3; axis++)
        out.at[axis] = tg__dot(tg__load_doubles(m + 3 * axis), moved) + m[9 + axis];
    return out;
}

TEST(points_meshes_labels_and_the_saved_transform_agree)
{
    g_autoptr(tg_mesh) moving = write_pair();
    tg_grid grid = tg_grid_make(80, 50, 30, 1);
    memcpy(grid.origin_mm, (double[]){-40, -20, -12}, sizeof grid.origin_mm);
    g_autoptr(tg__mask) mask = NULL;
    g_autoptr(tg_volume) labels = NULL;
    assert_ok(tg__voxelise(&mask, moving, &grid));
    assert_ok(tg__mask_to_volume(&labels, mask));
    assert_ok(tg_volume_write(labels, "labels.nii.gz"));
    const float *tip = moving->vertices[7];
    write_text("marks.csv",
               text_of("name,x,y,z\n\"tip, left\",%.9g,%.9g,%.9g\n", tip[0], tip[1], tip[2]));
    run ran = assert_exits(
        0, "tomogauge align fixed.ply --reference moving.ply --transform pose.tfm --ffd 6 "
           "--out bent.tfm --moved bent.ply --carry marks.csv --carry moving.ply "
           "--carry labels.nii.gz --carried carried");
    assert_string_equal(ran.err, "");
    assert_between(mean_error(moving, "bent.ply"), 0, 0.4);
    assert_near(mean_error(moving, "carried/moving.ply"), mean_error(moving, "bent.ply"), 1e-4);

    g_autoptr(tg_mesh) bent = mesh_at("bent.ply");
    g_autoptr(tg_points) marks = NULL;
    assert_ok(tg_points_read(&marks, "carried/marks.csv"));
    assert_string_equal(marks->names[0], "tip, left");
    assert_near(tg__distance(tg__load_doubles(marks->positions_mm[0]), tg__load(bent->vertices[7])),
                0, 1e-3);
    const char *text = read_text("bent.tfm");
    for (size_t v = 0; v < bent->vertex_count; v += 300)
        assert_near(tg__distance(through_file(text, tg__load(bent->vertices[v])),
                                 tg__load(moving->vertices[v])),
                    0, 0.02);
    json_t *overlap =
        parse_json(assert_exits(0, "tomogauge metrics carried/labels.nii.gz fixed.ply --json").out);
    assert_between(number_at(overlap, "voxel.dice"), 0.95, 1);
}

TEST(a_neighbouring_bone_does_not_drag_the_deformation)
{
    g_autoptr(tg_mesh) moving = write_pair(), fixed = mesh_at("fixed.ply"), both = NULL;
    tg__vec low, high;
    tg__points_bounds(&low, &high, moving->vertices, moving->vertex_count);
    g_autoptr(tg_mesh) neighbour = sphere_mesh(truth_of(tg__vec_of(0, 0, high.z + 12.5)), 12, 3);
    size_t first = fixed->vertex_count;
    assert_ok(tg_mesh_new(&both, first + neighbour->vertex_count,
                          fixed->triangle_count + neighbour->triangle_count));
    for (size_t v = 0; v < both->vertex_count; v++)
        memcpy(both->vertices[v], v < first ? fixed->vertices[v] : neighbour->vertices[v - first],
               sizeof *both->vertices);
    for (size_t i = 0, own = 3 * fixed->triangle_count; i < 3 * both->triangle_count; i++)
        both->triangles[i / 3][i % 3] = i < own
                                            ? fixed->triangles[i / 3][i % 3]
                                            : first + neighbour->triangles[(i - own) / 3][i % 3];
    assert_ok(tg_mesh_write(both, "both.ply"));
    run ran = assert_exits(0, "tomogauge align both.ply --reference moving.ply --transform "
                              "pose.tfm --ffd 10 --out bent.ply");
    assert_contains(ran.err, "of the measured surface has nothing like it");
    assert_exits(
        0, "tomogauge align both.ply --reference moving.ply --transform pose.tfm --out rigid.ply");
    assert_exits(0, "tomogauge align fixed.ply --reference moving.ply --transform pose.tfm --ffd "
                    "10 --out alone.ply");
    assert_between(mean_error(moving, "bent.ply"), 0, 1.2 * mean_error(moving, "alone.ply"));
    assert_between(mean_error(moving, "bent.ply"), 0, 0.5 * mean_error(moving, "rigid.ply"));
}

TEST(a_bone_is_completed_from_points_with_no_organs)
{
    g_mkdir_with_parents("bones", 0777);
    for (int s = 0; s < 6; s++) {
        g_autoptr(tg_mesh) bone = pear_mesh(s, 3);
        assert_ok(tg_mesh_write(bone, text_of(s ? "bones/%d.ply" : "unseen.ply", s)));
    }
    assert_exits(0, "tomogauge reconstruct build bones/1.ply bones/2.ply bones/3.ply bones/4.ply "
                    "bones/5.ply --vertices 400 --out bones-db");
    g_autoptr(tg_mesh) unseen = mesh_at("unseen.ply");
    g_autoptr(GString) points = g_string_new("x,y,z\n");
    for (size_t v = 0; v < 42; v++)
        g_string_append_printf(points, "%g,%g,%g\n", unseen->vertices[v][0], unseen->vertices[v][1],
                               unseen->vertices[v][2]);
    write_text("points.csv", points->str);
    assert_exits(0, "tomogauge reconstruct fit bones-db points.csv --noise 0.1 --out completed");
    json_t *found =
        parse_json(assert_exits(0, "tomogauge metrics completed/outer.ply unseen.ply --json").out);
    assert_between(number_at(found, "surface.mean_distance_mm"), 0, 0.5);
    assert_null(strstr(read_text("completed/report.html"), "nan mm"));
}

RUN_TESTS(cmocka_unit_test(points_meshes_labels_and_the_saved_transform_agree),
          cmocka_unit_test(a_neighbouring_bone_does_not_drag_the_deformation),
          cmocka_unit_test(a_bone_is_completed_from_points_with_no_organs))
