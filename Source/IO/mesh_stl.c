#include "IO/input.h"
#include "IO/mesh_formats.h"

enum {
    TITLE_BYTES = 80,
    HEADER_BYTES = 84,
    NORMAL_BYTES = 12,
    FACET_BYTES = 50
};

/* A name may hold any word, but a file on one line has its facets there too. */
static void skip_name(tg__text *text)
{
    tg__text rest = *text, line;
    rest.end = rest.at + MIN(rest.end - rest.at, 1024);
    if (tg__text_line(&line, &rest) && !tg__text_find(&line, "endloop"))
        text->at = rest.at;
}

static tg_status parse_ascii(tg_mesh **out, tg__text text)
{
    g_auto(tg__mesh_builder) soup = tg__builder_new();
    bool ended = false;
    for (tg__text word; text.at < text.end;) {
        float position[3];
        if (tg__text_take(&text, "vertex")) {
            if (!tg__text_point(position, &text))
                return tg__text_expected(&text, "three coordinates");
            TG_TRY(tg__builder_vertex(&soup, position));
            ended = false;
        } else if (tg__text_take(&text, "endloop")) {
            if (soup.mesh->vertex_count % 3)
                return tg__text_expected(&text, "a facet of three vertices");
        } else if (tg__text_take(&text, "solid")) {
            skip_name(&text);
        } else if (tg__text_take(&text, "endsolid") || tg__text_take(&text, "end")) {
            skip_name(&text);
            ended = true;
        } else if (tg__text_word(&word, &text) && *word.at == 'e') {
            ended = ended || tg__text_find(&word, "endsolid");
        }
    }
    if (!ended || soup.mesh->vertex_count % 3)
        return tg__text_expected(&text, "'endsolid'");
    return tg__mesh_from_soup(out, (const char *)soup.mesh->vertices, sizeof(float[3][3]),
                              soup.mesh->vertex_count / 3);
}

/* A binary header may begin with "solid" too, but text never holds a zero byte. */
tg_status tg__parse_stl(tg_mesh **out, tg__mesh_file *file)
{
    size_t size;
    const char *bytes = g_bytes_get_data(file->bytes, &size);
    uint32_t stated = 0;
    if (size >= HEADER_BYTES)
        memcpy(&stated, bytes + TITLE_BYTES, sizeof stated);
    size_t room = size < HEADER_BYTES ? 0 : size - HEADER_BYTES;
    bool fits = size >= HEADER_BYTES && room == (size_t)stated * FACET_BYTES;
    if (!fits && !memchr(bytes, 0, MIN(size, 1024)))
        return parse_ascii(out, tg__text_of(file->bytes));
    if (size < HEADER_BYTES || stated > room / FACET_BYTES)
        return tg__fail(TG_ERROR_INPUT,
                        "the file is cut short: it holds %zu of %u triangles; copy it again",
                        room / FACET_BYTES, stated);
    /* Programs that stream their output leave the count at zero. */
    size_t count = stated == 0 && room % FACET_BYTES == 0 ? room / FACET_BYTES : stated;
    return tg__mesh_from_soup(out, bytes + HEADER_BYTES + NORMAL_BYTES, FACET_BYTES, count);
}

tg_status tg__stl_bytes(GBytes **out, const tg_mesh *mesh)
{
    size_t size = HEADER_BYTES + mesh->triangle_count * FACET_BYTES;
    g_autofree char *bytes = NULL;
    TG_ALLOCATE_ZEROS(bytes, size);
    g_strlcpy(bytes, "Tomogauge output. SPACE=LPS", TITLE_BYTES);
    memcpy(bytes + TITLE_BYTES, &(uint32_t){mesh->triangle_count}, sizeof(uint32_t));
#pragma omp parallel for
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        float facet[4][3];
        tg__store(facet[0], tg__unit(tg__area_normal(mesh, t)));
        for (int corner = 0; corner < 3; corner++)
            memcpy(facet[corner + 1], mesh->vertices[mesh->triangles[t][corner]], sizeof *facet);
        memcpy(bytes + HEADER_BYTES + t * FACET_BYTES, facet, sizeof facet);
    }
    *out = g_bytes_new_take(g_steal_pointer(&bytes), size);
    return TG_OK;
}

tg_status tg__write_stl(const tg_mesh *mesh, const char *staged)
{
    g_autoptr(GBytes) bytes = NULL;
    TG_TRY(tg__stl_bytes(&bytes, mesh));
    return tg__write_bytes(staged, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}
