/* OBJ and OFF. ITK's OFF reader finds nothing after a comment or an empty line, and takes a
 * vertex's colour for the next vertex, without failing. */
#include "IO/Meshes/mesh_formats.h"

/* The next line that holds more than a comment, less that comment. */
static bool content_line(tg__text *line, tg__text *text)
{
    while (tg__text_line(line, text)) {
        const char *comment = memchr(line->at, '#', line->end - line->at);
        line->end = comment ? comment : line->end;
        tg__text rest = *line, word;
        if (tg__text_word(&word, &rest))
            return true;
    }
    return false;
}

/* Corners are "vertex/texture/normal", counted from 1, or back from the latest vertex. */
static tg_status parse_obj_face(GArray *corners, tg__text *line, tg__text *text, size_t vertices)
{
    g_array_set_size(corners, 0);
    for (tg__text word; tg__text_word(&word, line);) {
        double number;
        if (*word.at == '\\' && content_line(line, text))
            continue;
        if (!tg__text_number(&number, &word) || !(fabs(number) < INT32_MAX))
            return tg__text_expected(line, "a vertex number");
        uint32_t corner = (uint32_t)((int64_t)number + (number < 0 ? (int64_t)vertices : -1));
        g_array_append_val(corners, corner);
    }
    return corners->len < 3 ? tg__text_expected(line, "a face of three or more corners") : TG_OK;
}

tg_status tg__parse_obj(tg_mesh **out, tg__mesh_file *file)
{
    g_auto(tg__mesh_builder) builder = tg__builder_new(file);
    g_autoptr(GArray) corners = g_array_new(false, false, sizeof(uint32_t));
    for (tg__text text = tg__text_of(file->bytes), line; content_line(&line, &text);) {
        double position[3];
        if (tg__text_take(&line, "v")) {
            if (!tg__text_point(position, &line))
                return tg__text_expected(&line, "three coordinates");
            TG_TRY(tg__builder_vertex(&builder, position));
        } else if (tg__text_take(&line, "f")) {
            TG_TRY(parse_obj_face(corners, &line, &text, builder.mesh->vertex_count));
            TG_TRY(tg__builder_face(&builder, (uint32_t *)corners->data, corners->len));
        }
    }
    *out = g_steal_pointer(&builder.mesh);
    return TG_OK;
}

/* The keyword may have a prefix (COFF, NOFF), and the counts may follow it without a space. */
static tg_status parse_off_header(size_t *vertices, size_t *faces, tg__text *text)
{
    tg__text line;
    content_line(&line, text);
    bool has_keyword = tg__text_find(&line, "OFF");
    if (!tg__text_count(vertices, &line) &&
        !(has_keyword && content_line(&line, text) && tg__text_count(vertices, &line)))
        return tg__text_expected(&line, "the number of vertices, as text");
    return tg__text_count(faces, &line) ? TG_OK : tg__text_expected(&line, "the number of faces");
}

tg_status tg__parse_off(tg_mesh **out, tg__mesh_file *file)
{
    g_auto(tg__mesh_builder) builder = tg__builder_new(file);
    g_autoptr(GArray) corners = g_array_new(false, false, sizeof(uint32_t));
    tg__text text = tg__text_of(file->bytes), line;
    size_t vertices = 0, faces = 0;
    TG_TRY(parse_off_header(&vertices, &faces, &text));
    for (size_t v = 0; v < vertices; v++) {
        double position[3];
        if (!content_line(&line, &text) || !tg__text_point(position, &line))
            return tg__text_expected(&line, "three coordinates");
        TG_TRY(tg__builder_vertex(&builder, position));
    }
    for (size_t face = 0; face < faces; face++) {
        size_t count, number;
        if (!content_line(&line, &text) || !tg__text_count(&count, &line))
            return tg__text_expected(&line, "a face");
        g_array_set_size(corners, 0);
        while (corners->len < count) {
            if (!tg__text_count(&number, &line) || number >= vertices)
                return tg__text_expected(&line, "the number of a vertex");
            g_array_append_vals(corners, &(uint32_t){number}, 1);
        }
        TG_TRY(tg__builder_face(&builder, (uint32_t *)corners->data, count));
    }
    *out = g_steal_pointer(&builder.mesh);
    return TG_OK;
}
