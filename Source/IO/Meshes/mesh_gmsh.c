/* Gmsh 2.2 and 4.1, as text or binary. A mesh of tetrahedra gives its boundary. */
#include "IO/Meshes/mesh_formats.h"

enum {
    TRIANGLE = 2,
    QUADRANGLE = 3,
    TETRAHEDRON = 4,
    MOST_NODES = 27
};

/* For each element type, its nodes and the first-order type that its leading nodes make. */
static const struct {
    int nodes, shape;
} ELEMENTS[] = {{0, 0},  {2, 1},  {3, 2}, {4, 3},  {4, 4},  {8, 5},  {6, 6},
                {5, 7},  {3, 1},  {6, 2}, {9, 3},  {10, 4}, {27, 5}, {18, 6},
                {14, 7}, {1, 15}, {8, 3}, {20, 5}, {15, 6}, {13, 7}};

typedef struct reader {
    tg__text text;
    bool is_binary, in_blocks, failed;
    GHashTable *vertex_of_tag;       /* holds the vertex's number plus one */
    tg__mesh_builder surface, solid; /* `solid` has the tetrahedra's faces and no vertices */
} reader;

static void reader_clear(reader *in)
{
    g_hash_table_unref(in->vertex_of_tag);
    tg__builder_clear(&in->surface);
    tg__builder_clear(&in->solid);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reader, reader_clear)

static void take_bytes(void *out, reader *in, size_t size)
{
    in->failed = in->failed || (size_t)(in->text.end - in->text.at) < size;
    if (in->failed)
        return;
    memcpy(out, in->text.at, size);
    in->text.at += size;
}

static double take_real(reader *in)
{
    double value = 0;
    if (in->is_binary)
        take_bytes(&value, in, sizeof value);
    else
        in->failed = in->failed || !tg__text_decimal(&value, &in->text);
    return value;
}

/* `size` is its width in a binary file. Only tags that are skipped can be negative. */
static size_t take_whole(reader *in, size_t size)
{
    uint64_t value = 0;
    if (in->is_binary)
        take_bytes(&value, in, size);
    else
        value = (uint64_t)fmin(fabs(take_real(in)), 0x1p53);
    return value;
}

/* Moves to a section's data. Returns how many blocks (4.1) or entries (2.2) it has. */
static size_t enter_section(reader *in, const char *name)
{
    size_t count = 0;
    tg__text rest;
    in->failed = in->failed || !tg__text_find(&in->text, name) ||
                 (!in->in_blocks && !tg__text_count(&count, &in->text));
    tg__text_line(&rest, &in->text);
    if (in->in_blocks)
        count = take_whole(in, 8);
    for (int total = 0; in->in_blocks && total < 3; total++)
        take_whole(in, 8);
    return count;
}

static void take_tag(reader *in, size_t vertex)
{
    size_t tag = take_whole(in, in->in_blocks ? 8 : 4);
    g_hash_table_insert(in->vertex_of_tag, GSIZE_TO_POINTER(tag), GSIZE_TO_POINTER(vertex + 1));
}

static tg_status read_nodes(reader *in)
{
    for (size_t left = enter_section(in, "$Nodes"); left > 0 && !in->failed; left--) {
        size_t count = 1, parameters = 0;
        if (in->in_blocks) {
            size_t dimension = take_whole(in, 4);
            take_whole(in, 4);
            parameters = take_whole(in, 4) ? MIN(dimension, 3) : 0;
            count = take_whole(in, 8);
        }
        for (size_t i = 0; i < count && !in->failed; i++)
            take_tag(in, in->surface.mesh->vertex_count + i);
        for (size_t i = 0; i < count && !in->failed; i++) {
            double values[6] = {0};
            for (size_t k = 0; k < 3 + parameters; k++)
                values[k] = take_real(in);
            TG_TRY(tg__builder_vertex(&in->surface, values));
        }
    }
    return in->failed ? tg__text_expected(&in->text, "a node") : TG_OK;
}

static tg_status read_element(reader *in, size_t type)
{
    if (type == 0 || type >= G_N_ELEMENTS(ELEMENTS))
        return tg__text_expected(&in->text, "an element of first or second order");
    uint32_t nodes[MOST_NODES] = {0};
    for (int i = 0; i < ELEMENTS[type].nodes; i++) {
        void *tag = GSIZE_TO_POINTER(take_whole(in, in->in_blocks ? 8 : 4));
        nodes[i] = GPOINTER_TO_SIZE(g_hash_table_lookup(in->vertex_of_tag, tag)) - 1;
    }
    int shape = ELEMENTS[type].shape;
    if (shape == TRIANGLE || shape == QUADRANGLE)
        return tg__builder_face(&in->surface, nodes, shape == TRIANGLE ? 3 : 4);
    for (int face = 0; shape == TETRAHEDRON && face < 4; face++) {
        uint32_t a = nodes[face], b = nodes[(face + 1) % 4], c = nodes[(face + 2) % 4];
        uint32_t low = MIN(a, MIN(b, c)), high = MAX(a, MAX(b, c));
        TG_TRY(tg__builder_face(&in->solid, (uint32_t[]){low, a + b + c - low - high, high}, 3));
    }
    return TG_OK;
}

static tg_status read_elements(reader *in)
{
    for (size_t left = enter_section(in, "$Elements"); left > 0 && !in->failed;) {
        size_t head[3], type, count = 1, skipped;
        for (int i = 0; i < 3; i++)
            head[i] = take_whole(in, 4);
        if (in->in_blocks)
            type = head[2], count = take_whole(in, 8), skipped = 1;
        else if (in->is_binary)
            type = head[0], count = head[1], skipped = 1 + head[2];
        else
            type = head[1], skipped = head[2];
        for (size_t i = 0; i < count && !in->failed; i++) {
            for (size_t k = 0; k < skipped && !in->failed; k++)
                take_whole(in, in->in_blocks ? 8 : 4);
            TG_TRY(read_element(in, type));
        }
        left -= in->in_blocks ? 1 : MIN(count, left);
    }
    bool whole = !in->failed && tg__text_find(&in->text, "$EndElements");
    return whole ? TG_OK : tg__text_expected(&in->text, "an element");
}

static int compare_faces(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint32_t[3]));
}

/* The boundary is the faces that only one tetrahedron has. It replaces any surface elements,
 * which may cover a part of it only, or lie inside. */
static tg_status take_boundary(reader *in)
{
    uint32_t(*faces)[3] = in->solid.mesh->triangles;
    size_t count = in->solid.mesh->triangle_count;
    qsort(faces, count, sizeof *faces, compare_faces);
    in->surface.mesh->triangle_count = 0;
    for (size_t i = 0; i < count; i++)
        if ((i == 0 || compare_faces(faces[i], faces[i - 1])) &&
            (i + 1 == count || compare_faces(faces[i], faces[i + 1])))
            TG_TRY(tg__builder_face(&in->surface, faces[i], 3));
    return TG_OK;
}

tg_status tg__parse_gmsh(tg_mesh **out, tg__mesh_file *file)
{
    g_auto(reader) in = {.text = tg__text_of(file->bytes),
                         .vertex_of_tag = g_hash_table_new(NULL, NULL),
                         .surface = tg__builder_new(file),
                         .solid = tg__builder_new(file)};
    double version = tg__text_find(&in.text, "$MeshFormat") ? take_real(&in) : 0;
    if (version != 4.1 && floor(version) != 2)
        return tg__fail(TG_ERROR_INPUT, "this is not Gmsh 2.2 or 4.1; save it as one of those");
    in.in_blocks = version > 4;
    in.is_binary = take_whole(&in, 4) != 0;
    TG_TRY(read_nodes(&in));
    TG_TRY(read_elements(&in));
    if (in.solid.mesh->triangle_count > 0)
        TG_TRY(take_boundary(&in));
    *out = g_steal_pointer(&in.surface.mesh);
    return TG_OK;
}
