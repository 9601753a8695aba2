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
    g_clear_pointer(&source->identifiers, g_strfreev);
}

void tg__shape_clear(tg__shape *subject)
{
    tg_mesh_free(subject->mesh);
    tg_mesh_free(subject->guide);
    g_free(subject->sphere);
    g_free(subject->neighbours);
    g_free(subject->features);
    g_strfreev(subject->identifiers);
    *subject = (tg__shape){0};
}

static tg_status surface_of_labels(tg__shape_source *source, int64_t label)
{
    const tg_volume *labels = source->object.labels;
    g_autoptr(tg__mask) mask = NULL;
    source->identifiers = g_strdupv(labels->identifiers);
    source->voxel_mm = tg__voxel_size_mm(&labels->grid);
    TG_TRY(tg__mask_of_number(&mask, labels, label));
    g_clear_pointer(&source->object.labels, tg_volume_free);
    TG_TRY(tg__isosurface(&source->object.mesh, mask, NULL));
    if (source->object.mesh->triangle_count)
        return TG_OK;
    return label ? tg__fail(TG_ERROR_INPUT,
                            "no voxel has the label %" G_GINT64_FORMAT
                            "; choose another with --label",
                            label)
                 : tg__fail(TG_ERROR_INPUT, "every voxel is 0, so there is no shape in it");
}

tg_status tg__shape_source_to_surface(tg__shape_source *source, int64_t label)
{
    if (source->object.labels)
        TG_TRY(surface_of_labels(source, label));
    if (source->object.mesh->vertex_count > MOST_VERTICES)
        return tg__fail(TG_ERROR_INPUT,
                        "its surface has %zu vertices, and the limit is %d; "
                        "decimate it with 'tomogauge mesh'",
                        source->object.mesh->vertex_count, MOST_VERTICES);
    return TG_OK;
}

void tg__shape_source_mirror(tg__shape_source *source)
{
    tg_transform mirror = tg__mirror();
    tg_mesh_transform(source->object.mesh, &mirror);
    for (size_t v = 0; source->sphere && v < source->object.mesh->vertex_count; v++)
        source->sphere[v].x *= -1;
}

/* Splits the large faces of a drawn part, so that the map can bend within them. */
static tg_status refine_surface(tg__shape *subject, double spacing_mm)
{
    tg_mesh *finer;
    TG_TRY(tg__mesh_refine(&finer, subject->mesh, spacing_mm));
    tg_mesh_free(subject->mesh);
    subject->mesh = finer;
    return TG_OK;
}

/* A scanned mesh has edges about a voxel long. One that is mostly flat faces was drawn, and is
 * exact: it gets the paper's radius of 100 voxels. */
static tg_status find_voxel_of_mesh(tg__shape *subject)
{
    const double flat_radians = 1e-3, drawn_share = 0.85, exact_radius_voxels = 100;
    const tg_mesh *mesh = subject->mesh;
    g_autoptr(tg__edges) edges = NULL;
    TG_TRY(tg__edges_find(&edges, mesh));
    double area_mm2 = tg__mesh_area(mesh), flat_mm2 = 0;
    for (size_t side = 0; side < 3 * mesh->triangle_count; side++) {
        uint32_t first = edges->first_side[edges->of_side[side]];
        tg__vec normal = tg__area_normal(mesh, side / 3), next = tg__area_normal(mesh, first / 3);
        if (first != side && tg__distance(tg__unit(normal), tg__unit(next)) < flat_radians)
            flat_mm2 += (tg__length(normal) + tg__length(next)) / 3;
    }
    subject->voxel_mm = sqrt(area_mm2 / (sqrt(0.75) * (double)mesh->vertex_count));
    if (flat_mm2 > drawn_share * area_mm2)
        subject->voxel_mm =
            fmin(subject->voxel_mm, sqrt(area_mm2 / (4 * G_PI)) / exact_radius_voxels);
    return TG_OK;
}

static tg_status carry_features(tg__shape *subject, const tg__shape_source *source)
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

tg_status tg__shape_prepare(tg__shape *out, const tg__shape_source *source,
                            const tg__repair_policy *policy)
{
    if (source->identifiers)
        out->identifiers = g_strdupv(source->identifiers);
    out->voxel_mm = source->voxel_mm;
    TG_TRY(tg__repair(&out->mesh, &out->repairs, source->object.mesh, policy));
    /* The steps of a label's surface are the grid's, not the object's. */
    if (source->voxel_mm > 0) {
        TG_TRY(tg_mesh_smooth(out->mesh, TG_SMOOTHING_VOLUME_PRESERVING, SMOOTHING_ITERATIONS));
        return tg_mesh_copy(&out->guide, out->mesh);
    }
    out->kept_given_map = source->sphere && !policy && !out->repairs.changed &&
                          tg__map_is_one_to_one(source->sphere, out->mesh);
    out->refused_given_map = source->sphere && !out->kept_given_map;
    if (!out->kept_given_map)
        TG_TRY(refine_surface(out, sqrt(tg__mesh_area(out->mesh) / LEAST_VERTICES)));
    TG_TRY(find_voxel_of_mesh(out));
    TG_TRY(tg_mesh_copy(&out->guide, out->mesh));
    if (!policy && out->mesh->vertex_count >= LEAST_VERTICES / 4)
        TG_TRY(tg_mesh_smooth(out->guide, TG_SMOOTHING_VOLUME_PRESERVING, SMOOTHING_ITERATIONS));
    return source->features ? carry_features(out, source) : TG_OK;
}

tg_status tg__shape_map(tg__shape *subject, const tg__shape_source *source, bool even)
{
    size_t count = subject->mesh->vertex_count;
    const tg_mesh *mapped = even ? subject->guide : subject->mesh;
    TG_ALLOCATE(subject->sphere, count);
    if (subject->kept_given_map)
        memcpy(subject->sphere, source->sphere, count * sizeof *subject->sphere);
    else
        TG_TRY(tg__sphere_map(subject->sphere, mapped, even));
    TG_TRY(tg__map_distortion(&subject->distortion, subject->sphere, mapped));
    return tg__neighbours_find(&subject->neighbours, subject->mesh);
}

tg_status tg__shape_add_curvature(tg__shape *subject)
{
    size_t count = subject->guide->vertex_count;
    g_clear_pointer(&subject->features, g_free);
    TG_ALLOCATE(subject->features, 2 * count);
    subject->feature_count = 2;
    float(*pairs)[2] = (float(*)[2])subject->features;
    /* Enough rounds to blur over about the same share of any mesh. */
    const size_t vertices_a_round = 600, least_rounds = 2, most_rounds = 100;
    TG_TRY(tg__curvature(pairs, subject->guide,
                         (int)CLAMP(count / vertices_a_round, least_rounds, most_rounds)));
    /* Against the shape's own size, so that neither units nor flat faces upset the logarithm. */
    const double flat_curvedness = 0.1; /* of a ball of the same area */
    double radius_mm = sqrt(tg__mesh_area(subject->guide) / (4 * G_PI));
    for (size_t v = 0; v < count; v++)
        pairs[v][1] = (float)(2 / G_PI * log(pairs[v][1] * radius_mm + flat_curvedness));
    return TG_OK;
}
