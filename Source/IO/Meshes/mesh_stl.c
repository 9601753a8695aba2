#include "IO/Meshes/mesh_formats.h"
#include "IO/input.h"
#include "IO/stream.h"

enum {
    TITLE_BYTES = 80,
    HEADER_BYTES = 84,
    NORMAL_BYTES = 12,
    FACET_BYTES = 50,
    FACETS_IN_BLOCK = 8192
};

/* A name may hold any word, but a file on one line has its facets there too. */
static void skip_name(tg__text *text)
{
    tg__text rest = *text, line;
    rest.end = rest.at + MIN(rest.end - rest.at, 1024);
    if (tg__text_line(&line, &rest) && !tg__text_find(&line, "endloop"))
        text->at = rest.at;
}

static tg_status parse_ascii(tg_mesh **out, tg__mesh_file *file)
{
    tg__text text = tg__text_of(file->bytes);
    g_auto(tg__mesh_builder) soup = tg__builder_new(file);
    bool ended = false;
    for (tg__text word; text.at < text.end;) {
        double position[3];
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
        return parse_ascii(out, file);
    if (size < HEADER_BYTES || stated > room / FACET_BYTES)
        return tg__fail(TG_ERROR_INPUT,
                        "the file is cut short: it holds %zu of %u triangles; copy it again",
                        room / FACET_BYTES, stated);
    /* Programs that stream their output leave the count at zero. */
    size_t count = stated == 0 && room % FACET_BYTES == 0 ? room / FACET_BYTES : stated;
    return tg__mesh_from_soup(out, bytes + HEADER_BYTES + NORMAL_BYTES, FACET_BYTES, count);
}

static void put_header(char header[HEADER_BYTES], const tg_mesh *mesh)
{
    strncpy(header, "Tomogauge output. SPACE=LPS", TITLE_BYTES);
    memcpy(header + TITLE_BYTES, &(uint32_t){mesh->triangle_count}, sizeof(uint32_t));
}

static char *put_facets(char *at, tg__stretch triangles, const void *payload)
{
    const tg_mesh *mesh = payload;
    for (size_t t = triangles.from; t < triangles.to; t++) {
        float normal[3];
        tg__store(normal, tg__unit(tg__area_normal(mesh, t)));
        at = mempcpy(at, normal, sizeof normal);
        for (int corner = 0; corner < 3; corner++)
            at = mempcpy(at, mesh->vertices[mesh->triangles[t][corner]], sizeof *mesh->vertices);
        at = mempcpy(at, &(uint16_t){0}, sizeof(uint16_t));
    }
    return at;
}

tg_status tg__stl_bytes(GBytes **out, const tg_mesh *mesh)
{
    size_t size = HEADER_BYTES + mesh->triangle_count * FACET_BYTES;
    char *bytes;
    TG_ALLOCATE(bytes, size);
    put_header(bytes, mesh);
    put_facets(bytes + HEADER_BYTES, (tg__stretch){0, mesh->triangle_count}, mesh);
    *out = tg__bytes_take(bytes, size);
    return TG_OK;
}

tg_status tg__write_stl(const tg_mesh *mesh, const char *staged)
{
    char header[HEADER_BYTES];
    put_header(header, mesh);
    tg__stream stream = tg__stream_open(staged);
    tg__stream_add(&stream, header, sizeof header);
    tg__stream_add_blocks(&stream, mesh->triangle_count, FACETS_IN_BLOCK,
                          FACETS_IN_BLOCK * FACET_BYTES, put_facets, mesh);
    return tg__stream_close(&stream);
}
