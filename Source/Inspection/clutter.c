/* What a surface scan holds besides the part. */
#include "Inspection/comparison.h"

#include "Core/order.h"
#include "Inspection/planes.h"

/* Surface is away from the nominal from this many times the resolution, past the usual deviation.
 */
static const double AWAY = 3;
/* A table has at least this share of the nominal's area in view; the flat end of a lump has less.
 */
static const double LEAST_TABLE = 0.02;

static tg_status mark_detached(tg__comparison *c, double away_mm)
{
    const tg__deviation *own = &c->part.deviation;
    g_autofree uint32_t *piece_of_vertex = NULL;
    g_autofree bool *is_near = NULL;
    TG_ALLOCATE(piece_of_vertex, own->count);
    TG_ALLOCATE_ZEROS(is_near, tg__mesh_pieces(piece_of_vertex, c->part.mesh));
    for (size_t v = 0; v < own->count; v++)
        is_near[piece_of_vertex[v]] |= own->distances_mm[v] < away_mm;
    for (size_t v = 0; v < own->count; v++)
        c->is_foreign[v] = !is_near[piece_of_vertex[v]];
    return TG_OK;
}

static tg_status mark_table(tg__comparison *c, const tg__specimen *specimen,
                            const tg__placed *nominal, double away_mm)
{
    const tg__deviation *own = &c->part.deviation;
    g_autofree float(*normals)[3] = NULL;
    g_autofree bool *is_away = NULL;
    TG_ALLOCATE(normals, own->count);
    TG_ALLOCATE(is_away, own->count);
    tg__vertex_measures(NULL, normals, c->part.mesh);
    for (size_t v = 0; v < own->count; v++)
        is_away[v] = own->distances_mm[v] > away_mm;
    tg__plane table;
    double slack_mm = specimen->resolution_mm;
    TG_TRY(tg__largest_plane(&table,
                             &(tg__cloud){own->count, c->part.points, normals, own->areas_mm2},
                             is_away, slack_mm));
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < nominal->samples->count; i++) {
        double height = tg__height_above(&table, tg__load(nominal->samples->points[i]));
        lowest = MIN(lowest, height);
        highest = MAX(highest, height);
    }
    /* A table faces the part, where the far side of a lump faces away. Points have no facing. */
    if (specimen->is_points && highest < -lowest) {
        table.normal = tg__scale(table.normal, -1);
        lowest = -highest;
    }
    if (table.area_mm2 < LEAST_TABLE * nominal->nominal->area_mm2 || lowest < -away_mm)
        return TG_OK;
    for (size_t v = 0; v < own->count; v++) {
        double height = tg__height_above(&table, tg__load(c->part.points[v]));
        c->is_foreign[v] |= height < slack_mm && height < own->distances_mm[v];
    }
    return TG_OK;
}

tg_status tg__find_clutter(tg__comparison *c, const tg__specimen *specimen,
                           const tg__placed *nominal)
{
    tg__deviation *own = &c->part.deviation;
    TG_ALLOCATE(c->is_foreign, own->count);
    /* A tenth of what was scanned is the part, however much else there is. */
    double away_mm = AWAY * specimen->resolution_mm +
                     fmax(tg__quantile(own->distances_mm, own->areas_mm2, own->count, 0.1), 0);
    TG_TRY(mark_detached(c, away_mm));
    if (specimen->on_border)
        TG_TRY(mark_table(c, specimen, nominal, away_mm));
    for (size_t v = 0; v < own->count; v++)
        if (c->is_foreign[v]) {
            c->foreign_mm2 += own->areas_mm2[v];
            own->areas_mm2[v] = 0;
        }
    return TG_OK;
}
