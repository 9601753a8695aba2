/* Saves a pose and a deformation, and takes points, meshes and label volumes through them. */
#include "IO/files.h"
#include "IO/input.h"
#include "Registration/anatomy.h"
#include "Registration/ffd.h"
#include "tomogauge/metrics.h"

/* Of the moved surface's diagonal. A fold has no inverse, and shows as a greater miss. */
static const double NOTABLE_MISS = 0.003;

static tg_status invert(tg_ffd **out, const tg_mapping *mapping)
{
    double miss_mm;
    TG_TRY(tg__ffd_invert(out, &miss_mm, mapping->ffd, mapping->posed));
    if (miss_mm > NOTABLE_MISS * tg__length(mapping->ffd->extent_mm))
        tg__notice("the deformation folds or nearly so, and its inverse misses by up to %.2g mm; a "
                   "smaller --ffd is smoother",
                   miss_mm);
    return TG_OK;
}

tg_status tg_mapping_write(const tg_mapping *mapping, const char *path)
{
    if (!mapping->ffd)
        return tg_transform_write(&mapping->pose, path);
    g_autoptr(tg__output) output = NULL;
    g_autoptr(tg_ffd) inverse = NULL;
    const char *staged;
    TG_TRY(tg__output_file(&output, &staged, path));
    TG_TRY(invert(&inverse, mapping));
    tg__spline_grid spline = {.shifts = (float *)inverse->shifts,
                              .stride = sizeof(tg__shift) / sizeof(float)};
    for (int axis = 0; axis < 3; axis++) {
        spline.size[axis] = inverse->size[axis];
        spline.spacing_mm.at[axis] = inverse->extent_mm.at[axis] / (inverse->size[axis] - 3);
        spline.origin_mm.at[axis] = inverse->low.at[axis] - spline.spacing_mm.at[axis];
    }
    tg_transform back = tg__inverse(mapping->pose);
    TG_TRY(tg__spline_transform_write(&spline, &back, staged));
    return tg__output_commit(output);
}

static void carry(float (*points)[3], size_t count, const tg_mapping *mapping)
{
    tg__move_points(points, &mapping->pose, points, count);
    if (mapping->ffd)
        tg__ffd_move(points, mapping->ffd, points, count);
}

static tg_status carry_points(tg__output *output, const char *name, const char *path,
                              const tg_mapping *mapping)
{
    g_autoptr(tg_points) points = NULL;
    TG_TRY(tg_points_read(&points, path));
    for (size_t i = 0; i < points->count; i++) {
        float place[1][3];
        tg__store(place[0], tg__load_doubles(points->positions_mm[i]));
        carry(place, 1, mapping);
        memcpy(points->positions_mm[i], tg__load(place[0]).at, sizeof *points->positions_mm);
    }
    return tg__points_write(points, tg__output_path(output, name));
}

/* The labels' own voxels as the pose turns them, with room for the deformation. */
static tg_grid moved_grid(const tg_grid *grid, const tg_mapping *mapping)
{
    double greatest_mm = 0;
    for (size_t i = 0; mapping->ffd && i < mapping->ffd->count; i++)
        greatest_mm = fmax(greatest_mm, tg__length(tg__load((float *)&mapping->ffd->shifts[i])));
    tg__box box = tg__grid_box(grid);
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] = -(int64_t)ceil(greatest_mm / grid->spacing_mm[axis]);
        box.high[axis] -= box.low[axis];
    }
    tg_grid moved = tg__grid_cropped(grid, &box);
    memcpy(moved.origin_mm, tg__apply(&mapping->pose, tg__load_doubles(moved.origin_mm)).at,
           sizeof moved.origin_mm);
    for (int axis = 0; axis < 3; axis++) {
        const double(*d)[3] = grid->direction;
        tg__vec turned =
            tg__apply_to_direction(&mapping->pose, tg__vec_of(d[0][axis], d[1][axis], d[2][axis]));
        for (int row = 0; row < 3; row++)
            moved.direction[row][axis] = turned.at[row];
    }
    return moved;
}

typedef struct resampling {
    const tg_volume *from;
    tg_volume *to;
    const tg_ffd *inverse; /* may be NULL */
    tg_transform to_index; /* of `from`, once the deformation is undone */
} resampling;

static tg_status resample_slice(size_t z, void *payload)
{
    const resampling *job = payload;
    const tg_grid *grid = &job->to->grid;
    tg_transform to_mm = tg__index_to_mm(grid);
    size_t bytes = tg__voxel_bytes(job->to->type);
    g_autofree float(*places)[3] = NULL;
    TG_ALLOCATE(places, grid->size[0]);
    for (int64_t y = 0; y < grid->size[1]; y++) {
        for (int64_t x = 0; x < grid->size[0]; x++)
            tg__store(places[x], tg__apply(&to_mm, tg__vec_of(x, y, z)));
        if (job->inverse)
            tg__ffd_move(places, job->inverse, places, grid->size[0]);
        for (int64_t x = 0, at[3]; x < grid->size[0]; x++)
            if (tg__nearest_voxel(at, &job->from->grid,
                                  tg__apply(&job->to_index, tg__load(places[x])).at))
                memcpy((char *)job->to->voxels + bytes * tg__voxel_index(grid, x, y, (int64_t)z),
                       (char *)job->from->voxels +
                           bytes * tg__voxel_index(&job->from->grid, at[0], at[1], at[2]),
                       bytes);
    }
    return TG_OK;
}

static tg_status carry_labels(const char *staged, tg_ffd **inverse, const tg_volume *labels,
                              const tg_mapping *mapping, const tg_grid *onto)
{
    if (mapping->ffd && !*inverse)
        TG_TRY(invert(inverse, mapping));
    tg_grid grid = onto ? *onto : moved_grid(&labels->grid, mapping);
    g_autoptr(tg_volume) moved = NULL;
    TG_TRY(tg_volume_new(&moved, &grid, labels->type));
    resampling job = {labels, moved, *inverse,
                      tg__then(tg__inverse(mapping->pose), tg__mm_to_index(&labels->grid))};
    TG_TRY(tg__parallel("carrying labels", grid.size[2], resample_slice, &job));
    return tg__volume_write(moved, staged);
}

static bool names_points(const char *path)
{
    return tg__has_extension(path, ".json") || tg__has_extension(path, ".fcsv") ||
           tg__has_extension(path, ".csv");
}

/* Its own name, with another ending where its format is only read. */
static char *carried_name(const char *path)
{
    static const char *const WRITTEN[] = {".json", ".csv", ".stl",    ".ply",  ".obj",
                                          ".vtp",  ".nii", ".nii.gz", ".nrrd", ".mha"};
    g_autofree char *name = g_path_get_basename(path);
    for (size_t i = 0; i < G_N_ELEMENTS(WRITTEN); i++)
        if (tg__has_extension(name, WRITTEN[i]))
            return g_steal_pointer(&name);
    if (strrchr(name, '.'))
        *strrchr(name, '.') = 0;
    return g_strconcat(name,
                       names_points(path)      ? ".mrk.json"
                       : tg_path_is_mesh(path) ? ".ply"
                                               : ".nrrd",
                       NULL);
}

tg_status tg_mapping_carry_files(const tg_mapping *mapping, const char *const *paths,
                                 const char *folder, const char *onto_path,
                                 const tg_read_options *options)
{
    g_autoptr(tg__output) output = NULL;
    g_autoptr(tg_ffd) inverse = NULL;
    g_autoptr(tg_volume) onto = NULL;
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    tg_read_options of_carried;
    TG_TRY(tg__read_options(&of_carried, options));
    of_carried = (tg_read_options){of_carried.version, .mesh_unit_mm = of_carried.mesh_unit_mm};
    TG_TRY(tg__output_folder(&output, folder, NULL));
    for (; *paths; paths++) {
        char *name = carried_name(*paths);
        if (!g_hash_table_add(taken, name))
            return tg__fail(TG_ERROR_ARGUMENT, "two carried files would be called %s; rename one",
                            name);
        if (names_points(*paths)) {
            TG_TRY(carry_points(output, name, *paths, mapping));
            continue;
        }
        tg_object object;
        TG_TRY(tg_object_read(&object, *paths, &of_carried));
        g_autoptr(tg_mesh) mesh = object.mesh;
        g_autoptr(tg_volume) labels = object.labels;
        if (mesh) {
            carry(mesh->vertices, mesh->vertex_count, mapping);
            TG_TRY(tg__mesh_write(mesh, tg__output_path(output, name)));
            continue;
        }
        if (onto_path && !onto && !tg_path_is_mesh(onto_path) &&
            !tg__path_is_point_cloud(onto_path))
            TG_TRY(tg_volume_read(&onto, onto_path, options));
        TG_TRY(carry_labels(tg__output_path(output, name), &inverse, labels, mapping,
                            onto ? &onto->grid : NULL));
    }
    return tg__output_commit(output);
}
