#include "Inspection/Dimensions/requirements.h"

/* A typed point may be this share of the part's diagonal off its feature. */
#define POINT_REACH 0.005
/* Nominal directions that agree within this many radians are parallel. */
#define ALIGNED 1e-3
/* A drawing's size may differ from the model's, which allows for shrinkage or fit. By more than
 * this share, the row means another feature, or another unit. */
#define MOST_DISAGREEMENT 0.2

static const tg__primitive *shape_of(const tg__features *features, uint32_t feature)
{
    return feature == TG__NO_FEATURE ? NULL : &features->each[feature].shape;
}

static double sine_between(const tg__primitive *a, const tg__primitive *b)
{
    double cosine = fabs(tg__dot(a->direction, b->direction));
    double sine = tg__length(tg__cross(a->direction, b->direction));
    return tg__has_axis(a) == tg__has_axis(b) ? sine : cosine;
}

/* From the point of the feature with fewer dimensions, or else the smaller, to the other. Skew axes
 * are measured along their common normal. */
static double distance_between(const tg__feature *first, const tg__feature *second,
                               const tg__primitive *a, const tg__primitive *b)
{
    static const int DIMENSIONS[] = {[TG_FIT_PLANE] = 2, [TG_FIT_CYLINDER] = 1, [TG_FIT_CONE] = 1};
    if (tg__has_axis(a) && tg__has_axis(b) && sine_between(&first->shape, &second->shape) > ALIGNED)
        return fabs(
            tg__dot(tg__sub(a->point, b->point), tg__unit(tg__cross(a->direction, b->direction))));
    int order = DIMENSIONS[a->kind] - DIMENSIONS[b->kind];
    bool from_first = order ? order < 0 : first->area_mm2 <= second->area_mm2;
    const tg__primitive *from = from_first ? a : b, *to = from_first ? b : a;
    return tg__distance(from->point, tg__primitive_centred(*to, from->point).point);
}

double tg__size_of(const tg__requirement *r, const tg__features *features,
                   const tg__primitive *shape, const tg__primitive *other)
{
    g_assert(shape);
    if (r->row->kind == TG__DIAMETER)
        return 2 * shape->radius_mm;
    if (r->row->kind == TG__DISTANCE)
        return distance_between(&features->each[r->feature], &features->each[r->other], shape,
                                other);
    if (!other)
        return tg__cone_degrees(shape);
    double degrees = atan2(tg__length(tg__cross(shape->direction, other->direction)),
                           tg__dot(shape->direction, other->direction)) *
                     180 / G_PI;
    if (tg__has_axis(shape) != tg__has_axis(other))
        degrees = fabs(90 - degrees);
    else if (shape->kind == TG_FIT_PLANE) /* as a protractor reads an edge */
        degrees = 180 - degrees;
    return r->is_supplement ? 180 - degrees : degrees;
}

/* The triangle that a point is on, or TG__NO_TRIANGLE. A coarse mesh lies off its own cylinders. */
static tg_status triangle_at(tg__hit *hit, const tg__requirements *all, tg__vec at)
{
    float point[1][3];
    tg__store(point[0], at);
    TG_TRY(tg__search_closest(hit, all->search, point, NULL, 1, INFINITY));
    if (hit->triangle == TG__NO_TRIANGLE)
        return TG_OK;
    double reach = POINT_REACH * all->features->adjacency.diagonal_mm;
    const tg__primitive *shape = shape_of(all->features, all->features->of_triangle[hit->triangle]);
    tg__vec normal;
    if (shape && fabs(tg__primitive_distance(&normal, shape, at)) < reach)
        reach += 0.08 * shape->radius_mm;
    if (!(fabsf(hit->distance) <= reach))
        hit->triangle = TG__NO_TRIANGLE;
    return TG_OK;
}

/* The one hole or ball that has the point on its axis, or as its centre. */
static uint32_t feature_around(const tg__features *features, tg__vec at)
{
    uint32_t found = TG__NO_FEATURE;
    for (size_t f = 0; f < features->count; f++) {
        const tg__feature *feature = &features->each[f];
        tg__vec centre = tg__primitive_centred(feature->shape, at).point;
        if (feature->shape.kind == TG_FIT_PLANE ||
            tg__distance(centre, at) > POINT_REACH * features->adjacency.diagonal_mm ||
            tg__distance(centre, feature->shape.point) > feature->length_mm / 2)
            continue;
        if (found != TG__NO_FEATURE)
            return TG__NO_FEATURE;
        found = f;
    }
    return found;
}

static tg_status feature_at(uint32_t *out, const tg__requirements *all, const tg__mention *mention)
{
    const tg__features *features = all->features;
    tg__hit hit;
    TG_TRY(triangle_at(&hit, all, mention->point));
    if (hit.triangle == TG__NO_TRIANGLE) {
        if ((*out = feature_around(features, mention->point)) != TG__NO_FEATURE)
            return TG_OK;
        return tg__fail(TG_ERROR_INPUT,
                        "the point %s is %.3g mm off the reference; give one on the feature, or "
                        "its id from features.csv",
                        mention->text, fabsf(hit.distance));
    }
    if ((*out = features->of_triangle[hit.triangle]) == TG__NO_FEATURE)
        return tg__fail(TG_ERROR_INPUT,
                        "at %s the reference is no plane, cylinder, sphere or cone; only a profile "
                        "can be required there",
                        mention->text);
    tg__vec foot =
        tg__closest_on_triangle(NULL, features->adjacency.mesh, hit.triangle, mention->point);
    if (tg__feature_clearance(&features->each[*out], foot) < 10 * features->adjacency.tolerance_mm)
        return tg__fail(TG_ERROR_INPUT, "the point %s is on an edge of %s; move it onto one face",
                        mention->text, features->each[*out].id);
    return TG_OK;
}

static uint32_t feature_named(const tg__requirements *all, const char *name)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->each[i].row->kind == TG__DATUM && all->each[i].feature != TG__NO_FEATURE &&
            strcmp(all->each[i].row->name, name) == 0)
            return all->each[i].feature;
    for (size_t f = 0; f < all->features->count; f++)
        if (g_ascii_strcasecmp(all->features->each[f].id, name) == 0)
            return f;
    return TG__NO_FEATURE;
}

static tg_status find_feature(uint32_t *out, const tg__requirements *all,
                              const tg__mention *mention)
{
    if (mention->is_point)
        return feature_at(out, all, mention);
    if ((*out = feature_named(all, mention->text)) != TG__NO_FEATURE)
        return TG_OK;
    return tg__fail(TG_ERROR_INPUT,
                    "'%.60s' is no feature of the reference; give an id from features.csv, a "
                    "datum's name, or a point such as 12 4 0",
                    mention->text);
}

tg__datum_frame tg__frame_around(const tg__features *features, const tg__datum_system *datums)
{
    return tg__frame_new(features->each[datums->features[0]].shape.point,
                         features->adjacency.diagonal_mm / 2);
}

static tg_status check_datums(const tg__datum_system *datums, const tg__features *features)
{
    tg__datum_frame frame = tg__frame_around(features, datums);
    for (int k = 0; k < datums->count; k++) {
        const tg__feature *feature = &features->each[datums->features[k]];
        tg__probes probes = tg__probes_of(feature, &feature->shape, &feature->place, 1);
        tg__datum_frame trial = frame;
        if (!tg__frame_settle(&trial, &probes))
            return tg__fail(TG_ERROR_INPUT,
                            "datum %d, %s, fixes nothing that those before it leave free; remove "
                            "it or choose another",
                            k + 1, feature->id);
        frame = trial;
    }
    return TG_OK;
}

tg_status tg__datums_find(tg__datum_system *out, const tg__requirements *requirements,
                          const char *names)
{
    *out = (tg__datum_system){0};
    bool is_one = feature_named(requirements, names) != TG__NO_FEATURE;
    bool is_letters = !is_one && g_regex_match_simple("^[A-Z]{2,3}$", names, G_REGEX_RAW, 0);
    g_auto(GStrv) parts = g_regex_split_simple(is_one       ? "^$"
                                               : is_letters ? ""
                                                            : "[\\s|,;/]+",
                                               names, G_REGEX_RAW, 0);
    for (char **name = parts; *name; name++) {
        if (!**name)
            continue;
        if (out->count == TG__MOST_DATUMS)
            return tg__fail(TG_ERROR_INPUT, "a frame has at most three datums, not '%.60s'", names);
        if ((out->features[out->count++] = feature_named(requirements, *name)) == TG__NO_FEATURE)
            return tg__fail(TG_ERROR_INPUT,
                            "there is no datum '%.40s'; add a datum row of that name to the plan",
                            *name);
    }
    if (!out->count)
        return tg__fail(TG_ERROR_INPUT, "'%.40s' names no datum; write them as A B C", names);
    return check_datums(out, requirements->features);
}

/* A feature's triangles; or, from a point, all that no sharp edge or other feature parts from it.
 * With a radius, features do not part them. */
static tg_status bind_profile(tg__requirement *r, const tg__requirements *all)
{
    const tg__features *features = all->features;
    const tg__adjacency *a = &features->adjacency;
    size_t count = a->mesh->triangle_count;
    bool has_radius = isfinite(r->row->radius_mm);
    TG_ALLOCATE_ZEROS(r->triangles, count);
    tg__hit hit = {TG__NO_TRIANGLE, 0};
    if (r->row->feature.is_point)
        TG_TRY(triangle_at(&hit, all, r->row->feature.point));
    if (hit.triangle == TG__NO_TRIANGLE ||
        (!has_radius && features->of_triangle[hit.triangle] != TG__NO_FEATURE)) {
        TG_TRY(find_feature(&r->feature, all, &r->row->feature));
        r->place = hit.triangle == TG__NO_TRIANGLE && !has_radius ? features->each[r->feature].place
                                                                  : r->row->feature.point;
        for (size_t t = 0; t < count; t++)
            r->triangles[t] = features->of_triangle[t] == r->feature;
        return TG_OK;
    }
    r->place = r->row->feature.point;
    g_autofree uint32_t *queue = NULL;
    TG_ALLOCATE(queue, count);
    r->triangles[queue[0] = hit.triangle] = true;
    for (size_t i = 0, end = 1; i < end; i++)
        for (size_t side = 3 * (size_t)queue[i]; side < 3 * (size_t)queue[i] + 3; side++) {
            uint32_t next = a->across[side] / 3;
            if (tg__side_is_sharp(a, side) || r->triangles[next] ||
                (has_radius ? tg__distance(tg__closest_on_triangle(NULL, a->mesh, next, r->place),
                                           r->place) > r->row->radius_mm
                            : features->of_triangle[next] != TG__NO_FEATURE))
                continue;
            r->triangles[queue[end++] = next] = true;
        }
    return TG_OK;
}

static tg_status check_kinds(const tg__requirement *r, const tg__features *features)
{
    enum {
        PLANE = 1 << TG_FIT_PLANE,
        SPHERE = 1 << TG_FIT_SPHERE,
        CYLINDER = 1 << TG_FIT_CYLINDER,
        CONE = 1 << TG_FIT_CONE,
        DIRECTED = PLANE | CYLINDER | CONE
    };
    static const unsigned ALLOWED[TG__CHARACTERISTIC_KINDS] = {[TG__DIAMETER] = CYLINDER | SPHERE,
                                                               [TG__ANGLE] = DIRECTED,
                                                               [TG__FLATNESS] = PLANE,
                                                               [TG__CYLINDRICITY] = CYLINDER,
                                                               [TG__PARALLELISM] = DIRECTED,
                                                               [TG__PERPENDICULARITY] = DIRECTED,
                                                               [TG__COAXIALITY] = CYLINDER | CONE};
    tg__characteristic_kind kind = r->row->kind;
    uint32_t both[] = {r->feature, r->datums.count ? r->datums.features[0] : r->other};
    if (both[0] == both[1])
        return tg__fail(TG_ERROR_INPUT, "it compares %s with itself; name another feature",
                        features->each[both[0]].id);
    /* A datum axis may come second, after the face that it stands on. */
    for (int k = 0; k < (kind == TG__COAXIALITY ? 1 : 2) && both[k] != TG__NO_FEATURE; k++)
        if (ALLOWED[kind] && !(ALLOWED[kind] >> features->each[both[k]].shape.kind & 1))
            return tg__fail(TG_ERROR_INPUT, "%s does not apply to %s, a %s; name another feature",
                            tg__characteristic_name(kind), features->each[both[k]].id,
                            tg_fit_kind_name(features->each[both[k]].shape.kind));
    if (kind == TG__ANGLE && r->other == TG__NO_FEATURE &&
        features->each[r->feature].shape.kind != TG_FIT_CONE)
        return tg__fail(TG_ERROR_INPUT, "an angle needs a cone, or a second feature under 'other'");
    return TG_OK;
}

static bool has_coaxial_datum(const tg__requirement *r, const tg__features *features)
{
    const tg__primitive *own = shape_of(features, r->feature);
    for (int k = 0; k < r->datums.count; k++) {
        const tg__primitive *datum = shape_of(features, r->datums.features[k]);
        if (tg__has_axis(datum) && r->datums.features[k] != r->feature &&
            sine_between(own, datum) < ALIGNED &&
            tg__distance(tg__primitive_centred(*datum, own->point).point, own->point) <
                ALIGNED * features->adjacency.diagonal_mm)
            return true;
    }
    return false;
}

/* The reference must itself be what the row requires. */
static tg_status check_relation(const tg__requirement *r, const tg__features *features)
{
    tg__characteristic_kind kind = r->row->kind;
    uint32_t second = r->datums.count ? r->datums.features[0] : r->other;
    const tg__primitive *a = shape_of(features, r->feature), *b = shape_of(features, second);
    if (kind == TG__COAXIALITY && !has_coaxial_datum(r, features))
        return tg__fail(TG_ERROR_INPUT,
                        "in the reference, %s shares its axis with no datum here; "
                        "require a position",
                        features->each[r->feature].id);
    if (!b || a->kind == TG_FIT_SPHERE || b->kind == TG_FIT_SPHERE)
        return TG_OK;
    double angle = asin(MIN(sine_between(a, b), 1));
    bool must_be_parallel =
        kind == TG__PARALLELISM || (kind == TG__DISTANCE && !(tg__has_axis(a) && tg__has_axis(b)));
    if ((must_be_parallel && angle > ALIGNED) ||
        (kind == TG__PERPENDICULARITY && angle < G_PI / 2 - ALIGNED))
        return tg__fail(TG_ERROR_INPUT,
                        "in the reference, %s and %s are at %.2f degrees, so they have no %s; name "
                        "other features, or require an angle",
                        features->each[r->feature].id, features->each[second].id,
                        angle * 180 / G_PI, tg__characteristic_name(kind));
    return TG_OK;
}

static tg_status bind_size(tg__requirement *r, const tg__requirements *all)
{
    const tg__plan_row *row = r->row;
    const tg__features *features = all->features;
    const char *kind = tg__characteristic_name(row->kind);
    double model =
        tg__size_of(r, features, shape_of(features, r->feature), shape_of(features, r->other));
    if (row->kind == TG__ANGLE && r->other != TG__NO_FEATURE) {
        double wanted =
            isnan(row->nominal) && tg__has_axis(shape_of(features, r->feature)) ? 0 : row->nominal;
        r->is_supplement = fabs(180 - model - wanted) < fabs(model - wanted) - 1e-6;
        model = r->is_supplement ? 180 - model : model;
    }
    r->nominal = isnan(row->nominal) ? round(model * 1e4) / 1e4 : row->nominal;
    r->lower = r->nominal + row->lower;
    r->upper = r->nominal + row->upper;
    double slack = MAX(MOST_DISAGREEMENT * model, row->upper - row->lower);
    if (fabs(r->nominal - model) > slack)
        return tg__fail(TG_ERROR_INPUT,
                        "its nominal is %g, but that %s is %.5g in the reference; correct the "
                        "value or the feature",
                        r->nominal, kind, model);
    if (row->lower > r->nominal / 2 && r->nominal > 0)
        return tg__fail(TG_ERROR_INPUT,
                        "lower and upper are deviations from the nominal; write %.6g and %.6g",
                        row->lower - r->nominal, row->upper - r->nominal);
    if (fabs(r->nominal - model) > (row->upper - row->lower) / 2)
        tg__notice("%s: row %zu: the nominal is %g, but that %s is %.5g in the reference",
                   all->plan->path, row->line, r->nominal, kind, model);
    return TG_OK;
}

static tg_status bind_row(tg__requirement *r, const tg__requirements *all)
{
    const tg__plan_row *row = r->row;
    r->lower = row->kind == TG__PROFILE ? row->lower : NAN;
    r->upper = row->upper;
    if (*row->datums)
        TG_TRY(tg__datums_find(&r->datums, all, row->datums));
    if (row->kind == TG__PROFILE)
        return bind_profile(r, all);
    uint32_t feature;
    TG_TRY(find_feature(&feature, all, &row->feature));
    r->feature = feature;
    r->place = all->features->each[feature].place;
    if (*row->other.text && tg__is_size(row->kind))
        TG_TRY(find_feature(&r->other, all, &row->other));
    else if (*row->other.text)
        TG_TRY(find_feature(&r->datums.features[r->datums.count++], all, &row->other));
    TG_TRY(check_kinds(r, all->features));
    TG_TRY(check_relation(r, all->features));
    return tg__is_size(row->kind) ? bind_size(r, all) : TG_OK;
}

tg_status tg__requirements_bind(tg__requirements **out, tg__plan *plan,
                                const tg__features *features, const tg__search *search)
{
    *out = NULL;
    g_autoptr(tg__requirements) all = g_new0(tg__requirements, 1);
    *all = (tg__requirements){plan, features, search, 0, NULL};
    TG_ALLOCATE(all->each, plan->count);
    for (; all->count < plan->count; all->count++)
        all->each[all->count] = (tg__requirement){
            .row = &plan->rows[all->count], .feature = TG__NO_FEATURE, .other = TG__NO_FEATURE};
    /* Datums first, wherever they stand. */
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < all->count; i++)
            if ((plan->rows[i].kind == TG__DATUM) == (pass == 0))
                TG_TRY(tg__blame_row(bind_row(&all->each[i], all), plan, &plan->rows[i]));
    *out = g_steal_pointer(&all);
    return TG_OK;
}

void tg__requirements_free(tg__requirements *requirements)
{
    if (!requirements)
        return;
    for (size_t i = 0; i < requirements->count; i++)
        g_free(requirements->each[i].triangles);
    g_free(requirements->each);
    tg__plan_free(requirements->plan);
    g_free(requirements);
}
