/* 3MF: what would be printed. Each mesh is filled by the specification's rule, where its winding
 * number is positive. An object is its solids less its negative volumes; the model is all its
 * build items together. lib3mf does the writing. */
#include "IO/Meshes/archive_3mf.h"

#include "3MF/model.h"
#include "Core/libraries.h"

enum {
    MOST_DEPTH = 64,    /* of components within components; more is taken for a circle */
    MOST_USES = 1000000 /* of objects, counting every copy */
};

typedef struct assembly {
    const tg__3mf *model;
    tg__mesh_file *file;
    bool has_origin;
    size_t uses, solids;
} assembly;

/* Solids and negative volumes, each as one mesh. */
typedef struct volumes {
    tg__mesh_builder of_role[2];
} volumes;

static void volumes_clear(volumes *both)
{
    tg__builder_clear(&both->of_role[TG__3MF_SOLID]);
    tg__builder_clear(&both->of_role[TG__3MF_NEGATIVE]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(volumes, volumes_clear)

static tg_status add_run(assembly *job, volumes *into, const tg__3mf_object *object,
                         tg__3mf_run run, tg_transform place)
{
    tg_mesh part = *object->builder.mesh;
    if (!(run.first >= 0 && run.first <= run.last && run.last < (double)part.triangle_count))
        return tg__fail(TG_ERROR_INPUT, "its slicer settings do not fit its mesh; save it again");
    if (run.role == TG__3MF_NO_GEOMETRY)
        return TG_OK;
    part.triangles += (size_t)run.first;
    part.triangle_count = (size_t)run.last - (size_t)run.first + 1;
    g_autoptr(tg_mesh) mesh = NULL;
    TG_TRY(tg_mesh_copy(&mesh, &part));
    TG_TRY(tg__mesh_repair_as(&mesh, TG__FILL_POSITIVE));
    place = tg__then(tg__translation(object->origin), place);
    if (!job->has_origin)
        job->file->origin = tg__origin_near(tg__apply(&place, tg__load(mesh->vertices[0])).at);
    job->has_origin = true;
    place = tg__then(place, tg__translation(tg__scale(job->file->origin, -1)));
    tg_mesh_transform(mesh, &place);
    job->solids++;
    return tg__builder_append(&into->of_role[run.role], mesh);
}

static tg_status add_use(assembly *job, volumes *into, const tg__3mf_use *use, tg_transform outer,
                         tg__3mf_role role, int depth)
{
    const tg__3mf_object *object = g_hash_table_lookup(job->model->objects, use->key);
    if (!object || depth > MOST_DEPTH || job->uses++ > MOST_USES)
        return tg__fail(TG_ERROR_INPUT, "an object is missing, or holds itself; export it again");
    role = MAX(role, use->role);
    if (object->is_support || role == TG__3MF_NO_GEOMETRY)
        return TG_OK;
    tg_transform place = tg__then(use->place, outer);
    for (guint i = 0; i < object->components->len; i++)
        TG_TRY(add_use(job, into, &g_array_index(object->components, tg__3mf_use, i), place, role,
                       depth + 1));
    for (guint i = 0; i < object->runs->len; i++) {
        tg__3mf_run run = g_array_index(object->runs, tg__3mf_run, i);
        run.role = MAX(run.role, role);
        TG_TRY(add_run(job, into, object, run, place));
    }
    double count = (double)object->builder.mesh->triangle_count;
    return object->runs->len || count == 0
               ? TG_OK
               : add_run(job, into, object, (tg__3mf_run){0, count - 1, role}, place);
}

static tg_status add_item(assembly *job, tg__mesh_builder *all, const tg__3mf_use *item)
{
    g_auto(volumes) both = {{tg__builder_new(job->file), tg__builder_new(job->file)}};
    TG_TRY(add_use(job, &both, item, tg_transform_identity(), TG__3MF_SOLID, 0));
    tg__mesh_builder *solid = &both.of_role[TG__3MF_SOLID];
    const tg_mesh *negative = both.of_role[TG__3MF_NEGATIVE].mesh;
    size_t first_negative = solid->mesh->triangle_count;
    if (first_negative && negative->triangle_count) {
        TG_TRY(tg__builder_append(solid, negative));
        TG_TRY(tg__mesh_check(solid->mesh));
        TG_TRY(tg__mesh_subtract(&solid->mesh, first_negative));
    }
    return tg__builder_append(all, solid->mesh);
}

tg_status tg__parse_3mf(tg_mesh **out, tg__mesh_file *file)
{
    g_auto(tg__3mf) model = {0};
    g_auto(tg__mesh_builder) all = tg__builder_new(file);
    TG_TRY(tg__3mf_read(&model, file->path));
    assembly job = {&model, .file = file};
    for (guint i = 0; i < model.items->len; i++)
        TG_TRY(add_item(&job, &all, &g_array_index(model.items, tg__3mf_use, i)));
    file->unit_mm = model.unit_mm;
    file->is_repaired = job.solids == 1;
    *out = g_steal_pointer(&all.mesh);
    return TG_OK;
}

tg_status tg__write_3mf(const tg_mesh *mesh, const char *staged)
{
    return TG_CALL(TG__3MF, tgw_3mf_write, staged, mesh);
}
