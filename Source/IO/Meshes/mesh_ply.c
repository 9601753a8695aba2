/* PLY, as text or in either byte order. VTK's reader drops what follows a decimal comma, and rounds
 * doubles to floats before they can be moved near the origin. */
#include "IO/Meshes/mesh_formats.h"
#include "IO/input.h"
#include "IO/scalars.h"

enum {
    MOST_ELEMENTS = 32,
    MOST_PROPERTIES = 256 /* of one element; Gaussian splats have 62 */
};

typedef enum role {
    X,
    Y,
    Z,
    CORNERS,
    UNUSED
} role;

typedef struct property {
    tgw_scalar type, count_type;
    bool is_list;
    role role;
} property;

typedef struct element {
    bool is_vertex, is_face, is_strips;
    size_t count, property_count;
    property properties[MOST_PROPERTIES];
} element;

typedef struct ply {
    tg__text text; /* past the header */
    bool is_text, is_swapped;
    size_t element_count;
    element elements[MOST_ELEMENTS];
} ply;

static bool take_type(tgw_scalar *out, tg__text *line)
{
    /* In the order of tgw_scalar. */
    static const char *const NAMES[][2] = {
        {"uchar", "uint8"},   {"char", "int8"},     {"ushort", "uint16"}, {"short", "int16"},
        {"uint", "uint32"},   {"int", "int32"},     {"ulong", "uint64"},  {"long", "int64"},
        {"float", "float32"}, {"double", "float64"}};
    for (*out = 0; *out < G_N_ELEMENTS(NAMES); ++*out)
        if (tg__text_take(line, NAMES[*out][0]) || tg__text_take(line, NAMES[*out][1]))
            return true;
    return false;
}

static bool take_property(element *owner, tg__text *line)
{
    if (owner->property_count == MOST_PROPERTIES)
        return false;
    property *own = &owner->properties[owner->property_count++];
    *own = (property){.is_list = tg__text_take(line, "list"), .role = UNUSED};
    if ((own->is_list && !take_type(&own->count_type, line)) || !take_type(&own->type, line))
        return false;
    for (role axis = X; owner->is_vertex && !own->is_list && axis <= Z; axis++)
        if (tg__text_take(line, (const char *[]){"x", "y", "z"}[axis]))
            own->role = axis;
    if ((owner->is_face || owner->is_strips) && own->is_list &&
        (tg__text_take(line, "vertex_indices") || tg__text_take(line, "vertex_index")))
        own->role = CORNERS;
    return true;
}

static bool take_element(ply *file, tg__text *line)
{
    if (file->element_count == MOST_ELEMENTS)
        return false;
    element *own = &file->elements[file->element_count++];
    tg__text name;
    own->is_vertex = tg__text_take(line, "vertex");
    own->is_face = tg__text_take(line, "face");
    own->is_strips = tg__text_take(line, "tristrips");
    return (own->is_vertex || own->is_face || own->is_strips || tg__text_word(&name, line)) &&
           tg__text_count(&own->count, line);
}

static tg_status parse_header(ply *file, GBytes *bytes)
{
    file->text = tg__text_of(bytes);
    tg__text line;
    if (!tg__text_take(&file->text, "ply"))
        return tg__text_expected(&file->text, "'ply'");
    bool has_format = false;
    while (tg__text_line(&line, &file->text)) {
        if (tg__text_take(&line, "format")) {
            file->is_text = tg__text_take(&line, "ascii");
            file->is_swapped = tg__text_take(&line, "binary_big_endian");
            has_format =
                file->is_text || file->is_swapped || tg__text_take(&line, "binary_little_endian");
        } else if (tg__text_take(&line, "element")) {
            if (!take_element(file, &line))
                return tg__text_expected(&line, "an element's name and count");
        } else if (tg__text_take(&line, "property")) {
            if (!file->element_count ||
                !take_property(&file->elements[file->element_count - 1], &line))
                return tg__text_expected(&line, "a property's type and name");
        } else if (tg__text_take(&line, "end_header") && has_format) {
            return TG_OK;
        }
    }
    return tg__text_expected(&file->text, "'format' and 'end_header'");
}

TG_INLINE bool take_value(double *out, ply *file, tgw_scalar type)
{
    if (file->is_text)
        return tg__text_decimal(out, &file->text);
    if ((size_t)(file->text.end - file->text.at) < tgw_scalar_bytes(type))
        return false;
    *out = tg__scalar_load(file->text.at, type, file->is_swapped);
    file->text.at += tgw_scalar_bytes(type);
    return true;
}

static tg_status no_value(const ply *file)
{
    return file->is_text ? tg__text_expected(&file->text, "a number") : tg__cut_short();
}

/* A corner of -1 starts a new strip. */
static tg_status add_strips(tg__mesh_builder *builder, const uint32_t *corners, size_t count)
{
    for (size_t i = 0, length = 0; i < count; i++) {
        length = corners[i] == TG__NO_VERTEX ? 0 : length + 1;
        if (length >= 3)
            TG_TRY(tg__builder_face(
                builder,
                (uint32_t[]){corners[i - 1 - length % 2], corners[i - 2 + length % 2], corners[i]},
                3));
    }
    return TG_OK;
}

static tg_status take_list(GArray *corners, ply *file, const property *own)
{
    double count, value;
    if (!take_value(&count, file, own->count_type) ||
        !(count >= 0 && count <= fmin((double)(file->text.end - file->text.at), INT32_MAX)))
        return no_value(file);
    if (own->role == CORNERS && corners->len != (guint)count)
        g_array_set_size(corners, (guint)count);
    for (size_t i = 0; i < (size_t)count; i++) {
        if (!take_value(&value, file, own->type))
            return no_value(file);
        if (own->role == CORNERS)
            g_array_index(corners, uint32_t, i) =
                value >= 0 && value < UINT32_MAX ? (uint32_t)value : TG__NO_VERTEX;
    }
    return TG_OK;
}

static tg_status parse_element(tg__mesh_builder *builder, ply *file, const element *own)
{
    g_autoptr(GArray) corners = g_array_new(false, false, sizeof(uint32_t));
    for (size_t row = 0; own->property_count && row < own->count; row++) {
        double values[UNUSED + 1] = {0};
        for (const property *p = own->properties; p < own->properties + own->property_count; p++) {
            if (p->is_list)
                TG_TRY(take_list(corners, file, p));
            else if (!take_value(&values[p->role], file, p->type))
                return no_value(file);
        }
        if (own->is_vertex)
            TG_TRY(tg__builder_vertex(builder, values));
        else
            TG_TRY((own->is_strips ? add_strips : tg__builder_face)(
                builder, (uint32_t *)corners->data, corners->len));
    }
    return TG_OK;
}

/* Binary rows of one length, which is how scanners write their millions of points. */
static tg_status load_vertices(tg__mesh_builder *builder, ply *file, const element *own)
{
    size_t stride = 0, offsets[UNUSED + 1];
    tgw_scalar types[UNUSED + 1];
    for (const property *p = own->properties; p < own->properties + own->property_count; p++) {
        offsets[p->role] = stride;
        types[p->role] = p->type;
        stride += tgw_scalar_bytes(p->type);
    }
    if (!stride || own->count > (size_t)(file->text.end - file->text.at) / stride)
        return tg__cut_short();
    tg_mesh *mesh = builder->mesh;
    TG_ALLOCATE(mesh->vertices, own->count);
    builder->vertex_room = mesh->vertex_count = own->count;
    const char *rows = file->text.at;
    double first[3];
    for (int axis = 0; axis < 3; axis++)
        first[axis] = tg__scalar_load(rows + offsets[axis], types[axis], file->is_swapped);
    tg__vec origin = *builder->origin = tg__origin_near(first);
#pragma omp parallel for if (own->count > TG__THREADED)
    for (size_t v = 0; v < own->count; v++)
        for (int axis = 0; axis < 3; axis++)
            mesh->vertices[v][axis] = (float)(tg__scalar_load(rows + v * stride + offsets[axis],
                                                              types[axis], file->is_swapped) -
                                              origin.at[axis]);
    file->text.at += own->count * stride;
    return TG_OK;
}

tg_status tg__parse_ply(tg_mesh **out, tg__mesh_file *source)
{
    g_autofree ply *file = g_new0(ply, 1);
    g_auto(tg__mesh_builder) builder = tg__builder_new(source);
    TG_TRY(parse_header(file, source->bytes));
    for (const element *own = file->elements; own < file->elements + file->element_count; own++) {
        unsigned roles = 0;
        bool has_lists = false;
        for (size_t i = 0; i < own->property_count; i++) {
            roles |= 1U << own->properties[i].role;
            has_lists = has_lists || own->properties[i].is_list;
        }
        unsigned needed = own->is_vertex                   ? 1U << X | 1U << Y | 1U << Z
                          : own->is_face || own->is_strips ? 1U << CORNERS
                                                           : 0;
        if (own->count && (needed & ~roles))
            return tg__fail(TG_ERROR_INPUT, "it lacks x, y, z or vertex_indices; export it again");
        bool is_table = own->is_vertex && own->count && !file->is_text && !has_lists;
        TG_TRY((is_table && !builder.mesh->vertices ? load_vertices : parse_element)(&builder, file,
                                                                                     own));
    }
    *out = g_steal_pointer(&builder.mesh);
    return TG_OK;
}

bool tg__ply_is_point_cloud(GBytes *bytes)
{
    g_autofree ply *file = g_new0(ply, 1);
    if (parse_header(file, bytes) != TG_OK)
        return false;
    for (const element *own = file->elements; own < file->elements + file->element_count; own++)
        if ((own->is_face || own->is_strips) && own->count)
            return false;
    return true;
}
