#include "Jobs/Shape/files.h"

#include "IO/input.h"

enum {
    MOST_FEATURES = 64,
    MOST_TEXT_BYTES = 1 << 29
};

static char *companion(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    int length = (int)(dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path));
    return g_strdup_printf("%.*s%s", length, path, extension);
}

/* The lines that are neither empty nor comments, trimmed, as pointers into *text. */
static tg_status read_lines(GPtrArray **out, char **text, const char *path)
{
    int64_t size;
    TG_TRY(tg__file_size(&size, path));
    if (size > MOST_TEXT_BYTES)
        return tg__fail(TG_ERROR_INPUT, "it is over %d MB, too large for a text file of a shape",
                        MOST_TEXT_BYTES >> 20);
    TG_ALLOCATE_ZEROS(*text, size + 1);
    TG_TRY(tg__file_read(*text, path, 0, size));
    if (memchr(*text, 0, size))
        return tg__fail(TG_ERROR_INPUT, "it is not plain text; save it as UTF-8");
    *out = g_ptr_array_new();
    char *rest = *text + (g_str_has_prefix(*text, "\xEF\xBB\xBF") ? 3 : 0);
    for (char *line; (line = strsep(&rest, "\r\n"));)
        if (*g_strstrip(line) && *line != '#')
            g_ptr_array_add(*out, line);
    return TG_OK;
}

static tg_status parse_numbers(GArray *numbers, const char *line)
{
    for (char *end; *line; line = end + strspn(end, " \t")) {
        double value = g_ascii_strtod(line, &end);
        if (end == line || !(fabs(value) < 1e30) || (*end && !g_ascii_isspace(*end)))
            return tg__fail(TG_ERROR_INPUT, "'%.20s' is not a number; part numbers with spaces",
                            line);
        g_array_append_val(numbers, value);
    }
    return TG_OK;
}

/* Doubles, *width to a row: a width of 0 is taken from a DIMENSION line or from the first row. */
static tg_status read_rows(GArray **out, size_t *width, const char *path)
{
    g_autofree char *text = NULL;
    g_autoptr(GPtrArray) lines = NULL;
    TG_TRY(read_lines(&lines, &text, path));
    *out = g_array_new(false, false, sizeof(double));
    bool free_layout = false;
    for (size_t i = 0; i < lines->len; i++) {
        const char *line = lines->pdata[i], *equals = strchr(line, '=');
        if (equals && (*out)->len == 0) {
            if (*width == 0 && g_str_has_prefix(line, "DIMENSION"))
                free_layout = (*width = g_ascii_strtoull(equals + 1, NULL, 10)) > 0;
            continue;
        }
        size_t before = (*out)->len;
        TG_TRY(parse_numbers(*out, line));
        *width = *width ? *width : (*out)->len;
        if (!free_layout && (*out)->len - before != *width)
            return tg__fail(TG_ERROR_INPUT, "the line '%.40s' should hold %zu numbers", line,
                            *width);
    }
    if ((*out)->len == 0 || *width == 0 || (*out)->len % *width)
        return tg__fail(TG_ERROR_INPUT, "it is empty or cut short; write it again");
    return TG_OK;
}

/* `rows` is how many there must be, or 0. */
static tg_status read_companion(GArray **out, size_t *width, size_t rows, const char *path,
                                const char *extension)
{
    g_autofree char *own = extension ? companion(path, extension) : g_strdup(path);
    tg_status status = read_rows(out, width, own);
    tg__blame(status, own);
    TG_TRY(status);
    if (rows && (*out)->len != rows * *width)
        return tg__fail(TG_ERROR_INPUT,
                        "%s: it has %zu rows, but the mesh has %zu vertices; give one "
                        "row for each",
                        own, (*out)->len / *width, rows);
    return TG_OK;
}

static tg_status read_mesh(tg_mesh **out, const char *path, const tg_read_options *read)
{
    g_autoptr(GArray) points = NULL, faces = NULL;
    size_t three = 3;
    double unit_mm = read && read->mesh_unit_mm > 0 ? read->mesh_unit_mm : 1;
    TG_TRY(read_companion(&points, &three, 0, path, NULL));
    TG_TRY(read_companion(&faces, &three, 0, path, ".fce"));
    TG_TRY(tg_mesh_new(out, points->len / 3, faces->len / 3));
    for (size_t i = 0; i < points->len; i++)
        (*out)->vertices[i / 3][i % 3] = (float)(unit_mm * g_array_index(points, double, i));
    for (size_t i = 0; i < faces->len; i++) {
        double vertex = g_array_index(faces, double, i);
        if (vertex < 0 || vertex >= (double)(*out)->vertex_count || vertex != floor(vertex))
            return tg__fail(TG_ERROR_INPUT,
                            "%s: its .fce file names vertex %g; they are numbered "
                            "from 0 to %zu",
                            path, vertex, (*out)->vertex_count - 1);
        (*out)->triangles[i / 3][i % 3] = (uint32_t)vertex;
    }
    return TG_OK;
}

static tg_status read_map(tg__shape_source *source, const char *path)
{
    g_autofree char *own = companion(path, ".par");
    g_autoptr(GArray) points = NULL;
    size_t three = 3, count = source->object.mesh->vertex_count;
    if (!g_file_test(own, G_FILE_TEST_EXISTS))
        return TG_OK;
    TG_TRY(read_companion(&points, &three, count, own, NULL));
    TG_ALLOCATE(source->sphere, count);
    for (size_t v = 0; v < count; v++)
        source->sphere[v] = tg__unit(tg__load_doubles(&g_array_index(points, double, 3 * v)));
    return TG_OK;
}

static tg_status read_features(tg__shape_source *source, const char *path)
{
    g_autoptr(GArray) values = NULL;
    if (!source->object.mesh)
        return tg__fail(TG_ERROR_INPUT,
                        "%s: feature files go with the vertices of a mesh; write "
                        "one with 'tomogauge shape parameterize'",
                        path);
    TG_TRY(read_companion(&values, &source->feature_count, source->object.mesh->vertex_count, path,
                          ".txt"));
    if (source->feature_count > MOST_FEATURES)
        return tg__fail(TG_ERROR_INPUT, "%s: it has %zu features; give at most %d", path,
                        source->feature_count, MOST_FEATURES);
    TG_ALLOCATE(source->features, values->len);
    for (size_t i = 0; i < values->len; i++)
        source->features[i] = (float)g_array_index(values, double, i);
    return TG_OK;
}

tg_status tg__shape_source_read(tg__shape_source *out, const char *path,
                                const tg_shape_options *options)
{
    if (tg__has_extension(path, ".pts")) {
        TG_TRY(read_mesh(&out->object.mesh, path, options->read));
        TG_TRY(read_map(out, path));
    } else {
        TG_TRY(tg_object_read(&out->object, path, options->read));
    }
    return options->features == TG_SHAPE_FEATURE_FILES ? read_features(out, path) : TG_OK;
}

/* A relative path starts at the list's folder, or else at the working one. */
static tg_status add_listed(GPtrArray *paths, const char *list)
{
    g_autofree char *text = NULL, *folder = g_path_get_dirname(list);
    g_autoptr(GPtrArray) lines = NULL;
    tg_status status = read_lines(&lines, &text, list);
    tg__blame(status, list);
    TG_TRY(status);
    for (size_t i = 0; i < lines->len; i++) {
        const char *line = g_strdelimit(lines->pdata[i], "\\", '/');
        g_autofree char *beside = g_build_filename(folder, line, NULL);
        bool is_beside = !g_path_is_absolute(line) && (g_file_test(beside, G_FILE_TEST_EXISTS) ||
                                                       !g_file_test(line, G_FILE_TEST_EXISTS));
        g_ptr_array_add(paths, g_strdup(is_beside ? beside : line));
    }
    return TG_OK;
}

static tg_status add_folder(GPtrArray *paths, const char *folder)
{
    static const char *const volumes[] = {".pts",    ".nrrd", ".nhdr", ".nii",
                                          ".nii.gz", ".mha",  ".mhd"};
    g_autoptr(GPtrArray) files = NULL;
    TG_TRY(tg__blame(tg__folder_list(&files, folder, false), folder));
    for (size_t i = 0; i < files->len; i++) {
        bool is_shape = tg_path_is_mesh(files->pdata[i]);
        for (size_t k = 0; k < G_N_ELEMENTS(volumes); k++)
            is_shape = is_shape || tg__has_extension(files->pdata[i], volumes[k]);
        if (is_shape)
            g_ptr_array_add(paths, g_strdup(files->pdata[i]));
    }
    return TG_OK;
}

tg_status tg__shape_paths(GPtrArray **out, const char *const *inputs)
{
    *out = g_ptr_array_new_with_free_func(g_free);
    if (inputs[0] && !inputs[1] && g_file_test(inputs[0], G_FILE_TEST_IS_DIR))
        return add_folder(*out, inputs[0]);
    for (; *inputs; inputs++)
        if (tg__has_extension(*inputs, ".txt"))
            TG_TRY(add_listed(*out, *inputs));
        else
            g_ptr_array_add(*out, g_strdup(*inputs));
    return TG_OK;
}

static void append_row(GString *text, const float *values, size_t width)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t i = 0; i < width; i++) {
        g_string_append(text, g_ascii_formatd(number, sizeof number, "%.9g", values[i]));
        g_string_append_c(text, i + 1 < width ? ' ' : '\n');
    }
}

/* Empties `text` for the next file. */
static tg_status write_companion(GString *text, const char *path, const char *extension)
{
    g_autofree char *own = companion(path, extension);
    TG_TRY(tg__write_bytes(own, text->str, text->len));
    g_string_truncate(text, 0);
    return TG_OK;
}

tg_status tg__point_lines_write(float (*points)[3], size_t count, const char *staged)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t v = 0; v < count; v++)
        append_row(text, points[v], 3);
    return tg__write_bytes(staged, text->str, text->len);
}

tg_status tg__paper_files_write(const tg__shape *subject, const char *staged_pts)
{
    const tg_mesh *mesh = subject->mesh;
    g_autoptr(GString) text = g_string_new(NULL);
    TG_TRY(tg__point_lines_write(mesh->vertices, mesh->vertex_count, staged_pts));
    for (size_t t = 0; t < mesh->triangle_count; t++)
        g_string_append_printf(text, "%u %u %u\n", mesh->triangles[t][0], mesh->triangles[t][1],
                               mesh->triangles[t][2]);
    TG_TRY(write_companion(text, staged_pts, ".fce"));
    if (!subject->sphere)
        return TG_OK;
    /* In full: the tips of a conformal map are smaller than a float can tell. */
    for (size_t i = 0; i < 3 * mesh->vertex_count; i++) {
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append(text,
                        g_ascii_dtostr(number, sizeof number, subject->sphere[i / 3].at[i % 3]));
        g_string_append_c(text, i % 3 < 2 ? ' ' : '\n');
    }
    TG_TRY(write_companion(text, staged_pts, ".par"));
    if (!subject->features)
        return TG_OK;
    g_string_printf(text, "NUMBER_OF_POINTS=%zu\nDIMENSION=%zu\nTYPE=FEATURES\n",
                    mesh->vertex_count, subject->feature_count);
    for (size_t v = 0; v < mesh->vertex_count; v++)
        append_row(text, subject->features + v * subject->feature_count, subject->feature_count);
    return write_companion(text, staged_pts, ".txt");
}
