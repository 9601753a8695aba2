#include "IO/Meshes/archive_3mf.h"

#include "3MF/archive.h"
#include "Core/libraries.h"
#include "IO/input.h"

#include <expat.h>

typedef struct reading reading;
typedef tg_status handler(reading *in, const char *element, const char **attributes);

struct reading {
    tg__3mf *model;
    const char *path;
    XML_Parser parser;
    handler *handle;
    tg_status status;
    bool has_ended;
    const char *part;  /* the one being read */
    GPtrArray *models; /* the names of the parts with objects; the root's is first */
    tg__3mf_object *object;
    tg__3mf_role *role; /* of the volume that a slicer's settings are describing */
};

static tg_status damaged(const char *cause)
{
    return tg__fail(TG_ERROR_INPUT, "the file is damaged or cut short (%s); export it again",
                    cause);
}

static const char *without_prefix(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(without_prefix(*attributes), name) == 0)
            return attributes[1];
    return "";
}

static bool take_numbers(double *out, int count, const char *value)
{
    tg__text text = {value, value, value + strlen(value)}, rest;
    for (int i = 0; i < count; i++)
        if (!tg__text_decimal(&out[i], &text) || !isfinite(out[i]))
            return false;
    return !tg__text_word(&rest, &text);
}

static char *key_of(const char *part, const char *id)
{
    g_autofree char *lower = g_ascii_strdown(part + (*part == '/'), -1);
    return g_strconcat(lower, " ", id, NULL);
}

static void use_clear(void *use)
{
    g_free(((tg__3mf_use *)use)->key);
}

static GArray *uses_new(void)
{
    GArray *uses = g_array_new(false, false, sizeof(tg__3mf_use));
    g_array_set_clear_func(uses, use_clear);
    return uses;
}

static void object_free(void *pointer)
{
    tg__3mf_object *object = pointer;
    tg__builder_clear(&object->builder);
    g_array_unref(object->components);
    g_array_unref(object->runs);
    g_free(object);
}

void tg__3mf_clear(tg__3mf *model)
{
    g_clear_pointer(&model->objects, g_hash_table_unref);
    g_clear_pointer(&model->items, g_array_unref);
}

static void add_model(reading *in, const char *part)
{
    part += *part == '/';
    if (!g_ptr_array_find_with_equal_func(in->models, part, g_str_equal, NULL))
        g_ptr_array_add(in->models, g_strdup(part));
}

static tg_status find_root(reading *in, const char *element, const char **attributes)
{
    if (strcmp(element, "Relationship") == 0 && in->models->len == 0 &&
        g_str_has_suffix(attribute(attributes, "Type"), "/3dmodel"))
        add_model(in, attribute(attributes, "Target"));
    return TG_OK;
}

/* A transform lists the images of the three axes, and then of the origin. */
static tg_status add_use(reading *in, GArray *uses, const char **attributes)
{
    tg__vec columns[4] = {{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}, {{0, 0, 0}}};
    const char *transform = attribute(attributes, "transform"),
               *part = attribute(attributes, "path");
    const char *id = attribute(attributes, "objectid");
    if (*transform && !take_numbers((double *)columns, 12, transform))
        return damaged("a transform is not twelve numbers");
    if (*part)
        add_model(in, part);
    tg__3mf_use use = {key_of(*part ? part : in->part, id), g_ascii_strtod(id, NULL),
                       tg__frame(columns, columns[3]), TG__3MF_SOLID};
    g_array_append_val(uses, use);
    return TG_OK;
}

static tg_status add_object(reading *in, const char **attributes)
{
    tg__3mf_object *object = g_new0(tg__3mf_object, 1);
    object->builder = (tg__mesh_builder){g_new0(tg_mesh, 1), .origin = &object->origin};
    object->components = uses_new();
    object->runs = g_array_new(false, false, sizeof(tg__3mf_run));
    object->is_support = g_str_has_suffix(attribute(attributes, "type"), "support");
    in->object = object;
    return g_hash_table_insert(in->model->objects, key_of(in->part, attribute(attributes, "id")),
                               object)
               ? TG_OK
               : damaged("two objects have one id");
}

static tg_status take_three(double out[3], const char **attributes, const char *const names[3])
{
    for (int i = 0; i < 3; i++)
        if (!take_numbers(&out[i], 1, attribute(attributes, names[i])))
            return damaged("a vertex or a triangle lacks a number");
    return TG_OK;
}

static tg_status read_model(reading *in, const char *element, const char **attributes)
{
    bool is_root = in->part == in->models->pdata[0];
    double numbers[3];
    if (in->object && strcmp(element, "vertex") == 0) {
        TG_TRY(take_three(numbers, attributes, (const char *[]){"x", "y", "z"}));
        return tg__builder_vertex(&in->object->builder, numbers);
    }
    if (in->object && strcmp(element, "triangle") == 0) {
        TG_TRY(take_three(numbers, attributes, (const char *[]){"v1", "v2", "v3"}));
        uint32_t corners[3];
        for (int i = 0; i < 3; i++)
            corners[i] =
                numbers[i] >= 0 && numbers[i] < UINT32_MAX ? (uint32_t)numbers[i] : TG__NO_VERTEX;
        return tg__builder_face(&in->object->builder, corners, 3);
    }
    if (strcmp(element, "object") == 0)
        return add_object(in, attributes);
    if (in->object && strcmp(element, "component") == 0)
        return add_use(in, in->object->components, attributes);
    if (is_root && strcmp(element, "item") == 0)
        return add_use(in, in->model->items, attributes);
    element = without_prefix(element);
    if (strcmp(element, "beam") == 0 || strcmp(element, "booleanshape") == 0 ||
        strcmp(element, "displacementmesh") == 0 || strcmp(element, "levelset") == 0)
        return tg__fail(TG_ERROR_INPUT, "it has a %s, which is not read; export it as a plain mesh",
                        element);
    const char *unit = attribute(attributes, "unit");
    if (is_root && strcmp(element, "model") == 0 && *unit)
        in->model->unit_mm =
            strcmp(unit, "foot") == 0 ? 12 * tg__unit_mm("inch") : tg__unit_mm(unit);
    return in->model->unit_mm > 0 ? TG_OK : damaged("its unit is unknown");
}

/* PrusaSlicer's names, then Bambu Studio's and OrcaSlicer's. */
static tg_status take_role(tg__3mf_role *out, const char *name)
{
    static const char *const NO_GEOMETRY[] = {"ParameterModifier",
                                              "SupportEnforcer",
                                              "SupportBlocker",
                                              "modifier_part",
                                              "support_enforcer",
                                              "support_blocker",
                                              NULL};
    if (g_strv_contains((const char *[]){"NegativeVolume", "negative_part", NULL}, name))
        *out = TG__3MF_NEGATIVE;
    else if (g_strv_contains(NO_GEOMETRY, name))
        *out = TG__3MF_NO_GEOMETRY;
    else if (g_strv_contains((const char *[]){"ModelPart", "normal_part", "", NULL}, name))
        *out = TG__3MF_SOLID;
    else
        return tg__fail(TG_ERROR_INPUT,
                        "the project has a volume of the unknown kind '%.40s'; export it as STL",
                        name);
    return TG_OK;
}

/* A part has its component's id. Copies of one mesh share an id, and come in the same order. */
static tg__3mf_role *find_part(GArray *components, double id)
{
    for (guint i = 0; i < components->len; i++) {
        tg__3mf_use *use = &g_array_index(components, tg__3mf_use, i);
        if (use->id == id) {
            use->id = NAN;
            return &use->role;
        }
    }
    return NULL;
}

static tg_status read_settings(reading *in, const char *element, const char **attributes)
{
    if (strcmp(element, "object") == 0) {
        g_autofree char *key = key_of(in->models->pdata[0], attribute(attributes, "id"));
        in->object = g_hash_table_lookup(in->model->objects, key);
        in->role = NULL;
    } else if (in->object && (strcmp(element, "volume") == 0 || strcmp(element, "part") == 0)) {
        tg__3mf_run run = {0};
        GArray *runs = in->object->runs;
        if (take_numbers(&run.first, 1, attribute(attributes, "firstid")) &&
            take_numbers(&run.last, 1, attribute(attributes, "lastid"))) {
            g_array_append_val(runs, run);
            in->role = &g_array_index(runs, tg__3mf_run, runs->len - 1).role;
        } else {
            in->role = find_part(in->object->components,
                                 g_ascii_strtod(attribute(attributes, "id"), NULL));
        }
        if (in->role)
            return take_role(in->role, attribute(attributes, "subtype"));
    } else if (in->role && strcmp(element, "metadata") == 0) {
        const char *key = attribute(attributes, "key"), *value = attribute(attributes, "value");
        if (strcmp(key, "volume_type") == 0)
            return take_role(in->role, value);
        /* Early releases say only this; later ones say it of every volume but a solid. */
        if (strcmp(key, "modifier") == 0 && *value == '1' && *in->role == TG__3MF_SOLID)
            *in->role = TG__3MF_NO_GEOMETRY;
    }
    return TG_OK;
}

static void start_element(void *payload, const char *element, const char **attributes)
{
    reading *in = payload;
    if (in->status == TG_OK && (in->status = in->handle(in, element, attributes)) != TG_OK)
        XML_StopParser(in->parser, false);
}

static bool parse_block(const char *bytes, size_t size, void *payload)
{
    reading *in = payload;
    in->has_ended = size == 0;
    if (XML_Parse(in->parser, bytes, (int)size, in->has_ended) != XML_STATUS_OK &&
        in->status == TG_OK)
        in->status = damaged(XML_ErrorString(XML_GetErrorCode(in->parser)));
    return in->status == TG_OK;
}

static tg_status read_part(reading *in, const char *part, handler *handle, bool is_needed)
{
    *in = (reading){in->model, in->path,     XML_ParserCreate(NULL),
                    handle,    .part = part, .models = in->models};
    XML_SetUserData(in->parser, in);
    XML_SetStartElementHandler(in->parser, start_element);
    tg_status status = TG_CALL(TG__3MF, tgw_zip_read, in->path, part, parse_block, in);
    XML_ParserFree(in->parser);
    TG_TRY(status == TG_ERROR_INPUT ? damaged(tg_last_error()) : status);
    TG_TRY(in->status);
    return in->has_ended || !is_needed ? TG_OK : damaged("a part is missing");
}

static tg_status read_parts(reading *in)
{
    TG_TRY(read_part(in, "_rels/.rels", find_root, false));
    if (in->models->len == 0)
        add_model(in, "3D/3dmodel.model");
    for (guint i = 0; i < in->models->len; i++)
        TG_TRY(read_part(in, in->models->pdata[i], read_model, true));
    TG_TRY(read_part(in, "Metadata/Slic3r_PE_model.config", read_settings, false));
    return read_part(in, "Metadata/model_settings.config", read_settings, false);
}

tg_status tg__3mf_read(tg__3mf *out, const char *path)
{
    *out = (tg__3mf){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, object_free),
                     uses_new(), 1};
    g_autoptr(GPtrArray) models = g_ptr_array_new_with_free_func(g_free);
    return read_parts(&(reading){out, path, .models = models});
}
