#include "IO/Models/database.h"

#include "IO/files.h"
#include "IO/input.h"
#include "IO/json_values.h"
#include "IO/stream.h"

enum {
    DATABASE_FORMAT = 1,
    TRIPLE_BYTES = 12,
    MOST_ENTRIES = 100000 /* of any list in the index */
};

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

struct tg__database_memory {
    json_t *index;
    GBytes *bytes;
};

static size_t point_count(const tg__stored_database *d)
{
    size_t count = d->landmark_count;
    for (size_t part = 0; part <= d->organ_count; part++)
        count += d->template.parts[part].vertex_count;
    return count;
}

static void put_anatomy(tg__stream *stream, const tg__stored_anatomy *anatomy,
                        const tg__stored_database *d)
{
    for (const tg_mesh *part = anatomy->parts; part <= anatomy->parts + d->organ_count; part++) {
        uint32_t counts[2] = {part->vertex_count, part->triangle_count};
        tg__stream_add(stream, counts, sizeof counts);
        tg__stream_add(stream, part->vertices, part->vertex_count * TRIPLE_BYTES);
        tg__stream_add(stream, part->triangles, part->triangle_count * TRIPLE_BYTES);
    }
    tg__stream_add(stream, anatomy->landmarks, d->landmark_count * TRIPLE_BYTES);
}

static json_t *json_of_name(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return json_string(valid);
}

static json_t *json_of_names(const char **names, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_of_name(names[i]));
    return list;
}

tg_status tg__database_files_write(tg__output *output, const tg__stored_database *d)
{
    const char *data_path = tg__output_path(output, "database.bin");
    tg__stream stream = tg__stream_open(data_path);
    g_autoptr(json_t) subjects = json_array(), organs = json_array();
    put_anatomy(&stream, &d->template, d);
    for (const tg__stored_subject *s = d->subjects; s < d->subjects + d->count; s++) {
        put_anatomy(&stream, &s->own, d);
        tg__stream_add(&stream, s->fitted, point_count(d) * TRIPLE_BYTES);
        for (size_t i = 0; i < TG__STORED_CONTROL_POINTS; i++)
            tg__stream_add(&stream, s->shifts + i * s->shift_stride, TRIPLE_BYTES);
        json_array_append_new(subjects,
                              json_pack("{so si sf}", "name", json_of_name(s->name), "group",
                                        s->group, "residual_mm", s->residual_mm));
    }
    TG_TRY(tg__stream_close(&stream));
    tg__hash hash;
    TG_TRY(tg__hash_file(&hash, data_path));
    for (size_t i = 0; i < d->organ_count; i++)
        json_array_append_new(organs, json_integer(d->organs[i]));
    g_autoptr(json_t) index = json_pack(
        "{si sO si so so sO ss}", "format", DATABASE_FORMAT, "organs", organs, "vertices",
        d->vertices, "landmarks", json_of_names(d->landmark_names, d->landmark_count), "groups",
        json_of_names(d->group_names, d->group_count), "subjects", subjects, "xxh128", hash.text);
    size_t size = json_dumpb(index, NULL, 0, JSON_INDENT(1));
    g_autofree char *text = g_malloc(size + 1);
    json_dumpb(index, text, size, JSON_INDENT(1));
    text[size] = '\n';
    return tg__write_bytes(tg__output_path(output, "database.json"), text, size + 1);
}

typedef struct cursor {
    const char *at;
    size_t left;
    bool ran_out;
} cursor;

/* Everything in the file is 4 bytes wide, so it can be used where it lies. NULL past the end. */
static void *take(cursor *from, size_t size)
{
    if ((from->ran_out |= size > from->left))
        return NULL;
    from->at += size;
    from->left -= size;
    return (void *)(from->at - size);
}

static void take_anatomy(tg__stored_anatomy *out, cursor *from, const tg__stored_database *d)
{
    for (tg_mesh *part = out->parts; part <= out->parts + d->organ_count; part++) {
        const uint32_t *counts = take(from, sizeof(uint32_t[2]));
        *part = (tg_mesh){counts ? counts[0] : 0, counts ? counts[1] : 0, NULL, NULL};
        part->vertices = take(from, part->vertex_count * TRIPLE_BYTES);
        part->triangles = take(from, part->triangle_count * TRIPLE_BYTES);
    }
    out->landmarks = take(from, d->landmark_count * TRIPLE_BYTES);
}

static bool are_places(const void *triples, size_t count)
{
    const float farthest_mm = 1e9F, *numbers = triples;
    int faults = 0;
    for (size_t i = 0; i < 3 * count; i++)
        faults |= !(fabsf(numbers[i]) < farthest_mm);
    return !faults;
}

static bool is_sound(const tg__stored_anatomy *anatomy, const tg__stored_database *d)
{
    for (const tg_mesh *part = anatomy->parts; part <= anatomy->parts + d->organ_count; part++) {
        uint32_t highest = 0;
        for (size_t i = 0; i < 3 * part->triangle_count; i++)
            highest = MAX(highest, ((uint32_t *)part->triangles)[i]);
        if (!part->triangle_count || highest >= part->vertex_count ||
            !are_places(part->vertices, part->vertex_count))
            return false;
    }
    return are_places(anatomy->landmarks, d->landmark_count);
}

static tg_status check_subject(size_t index, void *payload)
{
    const tg__stored_database *d = payload;
    const tg__stored_subject *s = &d->subjects[index];
    return is_sound(&s->own, d) && are_places(s->fitted, point_count(d)) &&
                   are_places(s->shifts, TG__STORED_CONTROL_POINTS)
               ? TG_OK
               : tg__database_is_damaged();
}

static bool take_names(const char ***names, size_t *count, const json_t *list)
{
    *count = MIN(json_array_size(list), MOST_ENTRIES);
    *names = g_new0(const char *, *count);
    for (size_t i = 0; i < *count; i++)
        if (!((*names)[i] = json_string_value(json_array_get(list, i))))
            return false;
    return json_is_array(list);
}

static tg_status take_database(tg__stored_database *d)
{
    json_t *organs, *landmarks, *groups, *subjects;
    const char *hash;
    cursor from = {0};
    from.at = g_bytes_get_data(d->memory->bytes, &from.left);
    if (json_unpack(d->memory->index, "{so si so so so ss}", "organs", &organs, "vertices",
                    &d->vertices, "landmarks", &landmarks, "groups", &groups, "subjects", &subjects,
                    "xxh128", &hash) != 0 ||
        strcmp(hash, tg__hash_bytes(from.at, from.left).text) != 0 ||
        (d->organ_count = json_array_size(organs)) > TG__MOST_ORGANS ||
        (d->count = json_array_size(subjects)) > MOST_ENTRIES ||
        !take_names(&d->landmark_names, &d->landmark_count, landmarks) ||
        !take_names(&d->group_names, &d->group_count, groups))
        return tg__database_is_damaged();
    for (size_t i = 0; i < d->organ_count; i++)
        if (!(d->organs[i] = json_integer_value(json_array_get(organs, i))))
            return tg__database_is_damaged();
    TG_ALLOCATE_ZEROS(d->subjects, d->count);
    take_anatomy(&d->template, &from, d);
    for (size_t i = 0; i < d->count; i++) {
        tg__stored_subject *s = &d->subjects[i];
        if (json_unpack(json_array_get(subjects, i), "{ss si sF}", "name", &s->name, "group",
                        &s->group, "residual_mm", &s->residual_mm) != 0 ||
            s->group < -1 || s->group >= (int)d->group_count)
            return tg__database_is_damaged();
        take_anatomy(&s->own, &from, d);
        s->fitted = take(&from, point_count(d) * TRIPLE_BYTES);
        s->shifts = take(&from, TG__STORED_CONTROL_POINTS * TRIPLE_BYTES);
        s->shift_stride = 3;
    }
    if (from.ran_out || from.left || !is_sound(&d->template, d))
        return tg__database_is_damaged();
    return tg__parallel(NULL, d->count, check_subject, d);
}

tg_status tg__database_files_read(tg__stored_database *out, const char *folder)
{
    g_autofree char *index_path = g_build_filename(folder, "database.json", NULL);
    g_autofree char *data_path = g_build_filename(folder, "database.bin", NULL);
    if (!g_file_test(index_path, G_FILE_TEST_IS_REGULAR))
        return tg__fail(TG_ERROR_INPUT,
                        "there is no database.json; give a folder that 'reconstruct build' wrote");
    out->memory = g_new0(struct tg__database_memory, 1);
    out->memory->index = json_load_file(index_path, 0, NULL);
    json_int_t format = json_integer_value(json_object_get(out->memory->index, "format"));
    if (format > DATABASE_FORMAT)
        return tg__fail(TG_ERROR_INPUT,
                        "the database has format %" JSON_INTEGER_FORMAT
                        ", which is newer than this release reads; update Tomogauge",
                        format);
    if (format < 1)
        return tg__database_is_damaged();
    TG_TRY(tg__blame(tg__file_map(&out->memory->bytes, data_path), "database.bin"));
    return take_database(out);
}

void tg__stored_database_clear(tg__stored_database *d)
{
    g_free(d->subjects);
    if (!d->memory)
        return;
    g_free(d->group_names);
    g_free(d->landmark_names);
    json_decref(d->memory->index);
    g_bytes_unref(d->memory->bytes);
    g_free(d->memory);
}
