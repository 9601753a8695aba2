#include "Shape/subject.h"

#include "Geometry/field.h"
#include "Geometry/labels.h"

enum {
    LEAST_VERTICES = 2000,
    MOST_VERTICES = 2000000,
    SMOOTHING_ITERATIONS = 20
};

void tg__shape_source_clear(tg__shape_source *source)
{
    tg_object_clear(&source->object);
    g_clear_pointer(&source->sphere, g_free);
    g_clear_pointer(&source->features, g_free);
}

void tg__specimen_clear(tg__specimen *subject)
{
    tg_mesh_free(subject->mesh);
    tg_mesh_free(subject->guide);
    g_free(subject->sphere);
    g_free(subject->neighbours);
    g_free(subject->features);
    g_strfreev(subject->identifiers);
    *subject = (tg__specimen){0};
}

static tg_status repair_surface(tg__specimen *subject, const tg_mesh *surface)
{
    if (surface->vertex_count > MOST_VERTICES)
        return tg__fail(TG_ERROR_INPUT,
                        "its surface has %zu vertices, and the limit is %d; "
                        "decimate it with 'tomogauge mesh'",
                        surface->vertex_count, MOST_VERTICES);
    return tg__repair(&subject->mesh, &subject->repairs, surface);
}

/* The steps of a label's surface are the grid's, not the object's, so they are smoothed away. */
static tg_status surface_of_labels(tg__specimen *subject, const tg_volume *labels, int64_t label)
{
    g_autoptr(tg__mask) mask = NULL;
    g_autoptr(tg_mesh) surface = NULL;
    TG_TRY(tg__mask_of_number(&mask, labels, label));
    TG_TRY(tg__isosurface(&surface, mask, NULL));
    if (surface->triangle_count == 0)
        return label ? tg__fail(TG_ERROR_INPUT,
                                "no voxel has the label %" G_GINT64_FORMAT
                                "; choose another with --label",
                                label)
                     : tg__fail(TG_ERROR_INPUT, "every voxel is 0, so there is no shape in it");
    subject->voxel_mm = tg__voxel_size_mm(&labels->grid);
    subject->identifiers = g_strdupv(labels->identifiers);
    TG_TRY(repair_surface(subject, surface));
    return tg_mesh_smooth(subject->mesh, TG_SMOOTHING_VOLUME_PRESERVING, SMOOTHING_ITERATIONS);
}

/* Splits the large faces of a drawn part, so that the map can bend within them. */
static tg_status refine_surface(tg__specimen *subject, double spacing_mm)
{
    tg_mesh *finer;
    TG_TRY(tg__mesh_refine(&finer, subject->mesh, spacing_mm));
    tg_mesh_free(subject->mesh);
    subject->mesh = finer;
    return TG_OK;
}

static tg_status surface_of_mesh(tg__specimen *subject, const tg__shape_source *source)
{
    TG_TRY(repair_surface(subject, source->object.mesh));
    double area_mm2 = tg__mesh_area(subject->mesh);
    subject->kept_given_map = source->sphere && !subject->repairs.changed &&
                              tg__map_is_one_to_one(source->sphere, subject->mesh);
    if (subject->kept_given_map)
        return TG_OK;
    return refine_surface(subject, sqrt(area_mm2 / LEAST_VERTICES));
}

/* A scanned mesh has edges about a voxel long. One that is mostly flat faces was drawn, and is
 * exact: it gets the paper's radius of 100 voxels. */
static double voxel_of_mesh(const tg__specimen *subject)
{
    const tg_mesh *mesh = subject->mesh;
    double area_mm2 = tg__mesh_area(mesh), flat_mm2 = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        tg__vec normal = tg__area_normal(mesh, t);
        for (int side = 0; side < 3; side++) {
            tg__vec next = tg__area_normal(mesh, subject->neighbours[t][side]);
            if (tg__distance(tg__unit(normal), tg__unit(next)) < 1e-3)
                flat_mm2 += tg__length(normal) / 3;
        }
    }
    double edge_mm = sqrt(area_mm2 / (0.866 * (double)mesh->vertex_count));
    return flat_mm2 > 0.85 * area_mm2 ? fmin(edge_mm, sqrt(area_mm2 / (4 * G_PI)) / 100) : edge_mm;
}

static tg_status carry_features(tg__specimen *subject, const tg__shape_source *source)
{
    const tg_mesh *from = source->object.mesh, *to = subject->mesh;
    size_t width = subject->feature_count = source->feature_count;
    g_autoptr(tg__search) search = NULL;
    g_autofree tg__hit *hits = NULL;
    TG_ALLOCATE_ZEROS(subject->features, to->vertex_count * width);
    TG_ALLOCATE(hits, to->vertex_count);
    TG_TRY(tg__search_new(&search, from));
    TG_TRY(tg__search_closest(hits, search, to->vertices, NULL, to->vertex_count, INFINITY));
    for (size_t v = 0; v < to->vertex_count; v++) {
        double weights[3];
        tg__closest_on_triangle(weights, from, hits[v].triangle, tg__load(to->vertices[v]));
        for (int corner = 0; corner < 3; corner++)
            for (size_t f = 0; f < width; f++)
                subject->features[v * width + f] +=
                    (float)weights[corner] *
                    source->features[from->triangles[hits[v].triangle][corner] * width + f];
    }
    return TG_OK;
}

tg_status tg__specimen_prepare(tg__specimen *out, const tg__shape_source *source, int64_t label,
                               bool even)
{
    const tg_object *object = &source->object;
    TG_TRY(object->mesh ? surface_of_mesh(out, source)
                        : surface_of_labels(out, object->labels, label));
    size_t count = out->mesh->vertex_count;
    TG_TRY(tg_mesh_copy(&out->guide, out->mesh));
    if (object->mesh && count >= LEAST_VERTICES / 4)
        TG_TRY(tg_mesh_smooth(out->guide, TG_SMOOTHING_VOLUME_PRESERVING, SMOOTHING_ITERATIONS));
    const tg_mesh *mapped = even ? out->guide : out->mesh;
    TG_ALLOCATE(out->sphere, count);
    if (out->kept_given_map)
        memcpy(out->sphere, source->sphere, count * sizeof *out->sphere);
    else
        TG_TRY(tg__sphere_map(out->sphere, mapped, even));
    TG_TRY(tg__map_distortion(&out->distortion, out->sphere, mapped));
    TG_TRY(tg__neighbours_find(&out->neighbours, out->mesh));
    if (object->mesh)
        out->voxel_mm = voxel_of_mesh(out);
    return source->features ? carry_features(out, source) : TG_OK;
}

tg_status tg__specimen_add_curvature(tg__specimen *subject)
{
    size_t count = subject->guide->vertex_count;
    g_clear_pointer(&subject->features, g_free);
    TG_ALLOCATE(subject->features, 2 * count);
    subject->feature_count = 2;
    float(*pairs)[2] = (float(*)[2])subject->features;
    /* Enough rounds to blur over about the same share of any mesh. */
    TG_TRY(tg__curvature(pairs, subject->guide, (int)CLAMP(count / 600, 2, 100)));
    /* Against the shape's own size, so that neither units nor flat faces upset the logarithm. */
    double radius_mm = sqrt(tg__mesh_area(subject->guide) / (4 * G_PI));
    for (size_t v = 0; v < count; v++)
        pairs[v][1] = (float)(2 / G_PI * log(pairs[v][1] * radius_mm + 0.1));
    return TG_OK;
}
