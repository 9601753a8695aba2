/* database.json says what database.bin holds; Documentation/reconstruct.md gives the format. */
#include "Jobs/Reconstruct/database.h"

#include "IO/files.h"
#include "IO/input.h"
#include "IO/stream.h"

enum {
    DATABASE_FORMAT = 1,
    TRIPLE_BYTES = 12
};

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

static void put_anatomy(tg__stream *stream, const tg__anatomy *anatomy)
{
    for (const tg_mesh *part = anatomy->parts; part < anatomy->parts + anatomy->part_count;
         part++) {
        uint32_t counts[2] = {part->vertex_count, part->triangle_count};
        tg__stream_add(stream, counts, sizeof counts);
        tg__stream_add(stream, part->vertices, part->vertex_count * sizeof *part->vertices);
        tg__stream_add(stream, part->triangles, part->triangle_count * sizeof *part->triangles);
    }
    tg__stream_add(stream, anatomy->landmarks,
                   anatomy->landmark_count * sizeof *anatomy->landmarks);
}

static void put_subjects(tg__stream *stream, const tg_database *database)
{
    put_anatomy(stream, database->atlas->template);
    for (size_t s = 0; s < database->count; s++) {
        const tg__member *member = &database->atlas->members[s];
        put_anatomy(stream, database->subjects[s]);
        tg__stream_add(stream, member->shape->points, member->shape->point_count * TRIPLE_BYTES);
        for (size_t i = 0; i < member->deformation->count; i++)
            tg__stream_add(stream, &member->deformation->shifts[i], TRIPLE_BYTES);
    }
}

tg_status tg_database_write(const tg_database *database, const char *folder)
{
    g_autoptr(tg__output) output = NULL;
    TG_TRY(tg__output_folder(&output, folder, "database"));
    const char *data_path = tg__output_path(output, "database.bin");
    tg__stream stream = tg__stream_open(data_path);
    put_subjects(&stream, database);
    TG_TRY(tg__blame(tg__stream_close(&stream), folder));
    tg__hash hash;
    TG_TRY(tg__hash_file(&hash, data_path));
    json_t *subjects = json_array(), *organs = json_array();
    for (size_t s = 0; s < database->count; s++) {
        const tg__member *member = &database->atlas->members[s];
        json_array_append_new(
            subjects, json_pack("{so si sf}", "name", tg__json_text(database->names->pdata[s]),
                                "group", member->group, "residual_mm", member->residual_mm));
    }
    for (size_t i = 0; i < database->organ_count; i++)
        json_array_append_new(organs, json_integer(database->organs[i]));
    g_autoptr(json_t) index = json_pack(
        "{si so si so so so ss}", "format", DATABASE_FORMAT, "organs", organs, "vertices",
        database->vertices, "landmarks", tg__json_names(database->landmark_names), "groups",
        tg__json_names(database->group_names), "subjects", subjects, "xxh128", hash.text);
    g_autofree char *text = tg__json_dump(index);
    TG_TRY(tg__write_bytes(tg__output_path(output, "database.json"), text, strlen(text)));
    TG_TRY(tg__database_report(output, database));
    return tg__output_commit(output);
}

#define damaged() tg__fail(TG_ERROR_INPUT, "the database is damaged; copy or build it again")

typedef struct cursor {
    const char *at;
    size_t left;
} cursor;

/* Everything in the file is 4 bytes wide, so it can be used where it lies. NULL past the end. */
static void *take(cursor *from, size_t size)
{
    if (size > from->left)
        return NULL;
    from->at += size;
    from->left -= size;
    return (void *)(from->at - size);
}

static void *take_triples(cursor *from, size_t count)
{
    float *numbers = take(from, count * sizeof(float[3]));
    int faults = 0;
    for (size_t i = 0; numbers && i < 3 * count; i++)
        faults |= !(fabsf(numbers[i]) < 1e9F);
    return faults ? NULL : numbers;
}

static tg_status take_anatomy(tg__anatomy **out, cursor *from, const tg_database *database)
{
    tg_mesh parts[TG__MOST_ORGANS + 1];
    for (tg_mesh *part = parts; part <= parts + database->organ_count; part++) {
        const uint32_t *counts = take(from, sizeof(uint32_t[2]));
        if (!counts || !counts[1])
            return damaged();
        *part = (tg_mesh){counts[0], counts[1], take_triples(from, counts[0]), NULL};
        part->triangles = take(from, part->triangle_count * sizeof *part->triangles);
        uint32_t highest = 0;
        for (size_t i = 0; part->triangles && i < 3 * part->triangle_count; i++)
            highest = MAX(highest, ((uint32_t *)part->triangles)[i]);
        if (!part->vertices || !part->triangles || highest >= part->vertex_count)
            return damaged();
    }
    float(*landmarks)[3] = take_triples(from, database->landmark_names->len);
    if (!landmarks)
        return damaged();
    return tg__anatomy_new(out, parts, database->organ_count + 1, landmarks,
                           database->landmark_names->len);
}

static tg_status take_entry(tg_database *database, size_t s, json_t *entry)
{
    tg__member *member = &database->atlas->members[s];
    const char *name;
    if (json_unpack(entry, "{ss si sF}", "name", &name, "group", &member->group, "residual_mm",
                    &member->residual_mm) != 0 ||
        member->group < TG__NO_GROUP || member->group >= (int)database->group_names->len)
        return damaged();
    g_ptr_array_add(database->names, g_strdup(name));
    database->groups[s] = member->group;
    const tg__anatomy *template = database->atlas->template;
    return tg__ffd_new(&member->deformation, template->points, template->point_count,
                       TG__SHARED_GRID);
}

static bool skip_subject(cursor *from, const tg_database *database, size_t s)
{
    for (size_t part = 0; part <= database->organ_count; part++) {
        const uint32_t *counts = take(from, sizeof(uint32_t[2]));
        if (!counts || !take(from, ((size_t)counts[0] + counts[1]) * TRIPLE_BYTES))
            return false;
    }
    return take(from, (database->landmark_names->len + database->atlas->template->point_count +
                       database->atlas->members[s].deformation->count) *
                          TRIPLE_BYTES);
}

typedef struct unpacking {
    tg_database *database;
    cursor *starts; /* of each subject */
} unpacking;

static tg_status take_subject(size_t s, void *payload)
{
    const unpacking *job = payload;
    const tg__anatomy *template = job->database->atlas->template;
    tg__member *member = &job->database->atlas->members[s];
    cursor from = job->starts[s];
    TG_TRY(take_anatomy(&job->database->subjects[s], &from, job->database));
    float(*points)[3] = take_triples(&from, template->point_count);
    float(*shifts)[3] = take_triples(&from, member->deformation->count);
    if (!points || !shifts)
        return damaged();
    for (size_t i = 0; i < member->deformation->count; i++)
        memcpy(&member->deformation->shifts[i], shifts[i], sizeof *shifts);
    return tg__member_shape(member, template, points);
}

static tg_status take_subjects(tg_database *database, cursor from, json_t *entries)
{
    g_autofree cursor *starts = g_new(cursor, database->count);
    for (size_t s = 0; s < database->count; s++) {
        TG_TRY(take_entry(database, s, json_array_get(entries, s)));
        starts[s] = from;
        if (!skip_subject(&from, database, s))
            return damaged();
    }
    if (from.left)
        return damaged();
    return tg__parallel(NULL, database->count, take_subject, &(unpacking){database, starts});
}

static bool take_names(GPtrArray *names, const json_t *list, size_t most)
{
    for (size_t i = 0; i < json_array_size(list) && json_is_string(json_array_get(list, i)); i++)
        g_ptr_array_add(names, g_strdup(json_string_value(json_array_get(list, i))));
    return json_is_array(list) && names->len == json_array_size(list) && names->len <= most;
}

static tg_status take_database(tg_database **out, json_t *index, GBytes *bytes)
{
    json_t *organs, *landmarks, *groups, *subjects;
    const char *hash;
    int vertices;
    cursor from;
    from.at = g_bytes_get_data(bytes, &from.left);
    if (json_unpack(index, "{so si so so so ss}", "organs", &organs, "vertices", &vertices,
                    "landmarks", &landmarks, "groups", &groups, "subjects", &subjects, "xxh128",
                    &hash) != 0 ||
        strcmp(hash, tg__hash_bytes(from.at, from.left).text) != 0)
        return damaged();
    size_t count = json_array_size(subjects), organ_count = json_array_size(organs);
    if (count < TG__LEAST_SUBJECTS || count > TG__MOST_SUBJECTS || !organ_count ||
        organ_count > TG__MOST_ORGANS || vertices < TG__LEAST_VERTICES ||
        vertices > TG__MOST_VERTICES)
        return damaged();
    g_autoptr(tg_database) database = tg__database_new(count);
    database->vertices = vertices;
    database->organ_count = organ_count;
    for (size_t i = 0; i < organ_count; i++)
        if (!(database->organs[i] = json_integer_value(json_array_get(organs, i))))
            return damaged();
    if (!take_names(database->landmark_names, landmarks, TG__MOST_LANDMARKS) ||
        !take_names(database->group_names, groups, count))
        return damaged();
    database->atlas = g_new(tg__atlas, 1);
    *database->atlas = (tg__atlas){.count = count, .members = g_new0(tg__member, count)};
    TG_TRY(take_anatomy(&database->atlas->template, &from, database));
    TG_TRY(take_subjects(database, from, subjects));
    *out = g_steal_pointer(&database);
    return TG_OK;
}

static tg_status read_database(tg_database **out, const char *folder)
{
    g_autofree char *index_path = g_build_filename(folder, "database.json", NULL);
    g_autofree char *data_path = g_build_filename(folder, "database.bin", NULL);
    if (!g_file_test(index_path, G_FILE_TEST_IS_REGULAR))
        return tg__fail(TG_ERROR_INPUT,
                        "there is no database.json; give a folder that 'reconstruct build' wrote");
    g_autoptr(json_t) index = json_load_file(index_path, 0, NULL);
    json_int_t format = json_integer_value(json_object_get(index, "format"));
    if (format > DATABASE_FORMAT)
        return tg__fail(TG_ERROR_INPUT,
                        "the database has format %" JSON_INTEGER_FORMAT
                        ", which is newer than this release reads; update Tomogauge",
                        format);
    if (format < 1)
        return damaged();
    g_autoptr(GBytes) bytes = NULL;
    TG_TRY(tg__blame(tg__file_map(&bytes, data_path), "database.bin"));
    return take_database(out, index, bytes);
}

tg_status tg_database_read(tg_database **out, const char *folder)
{
    *out = NULL;
    return tg__blame(read_database(out, folder), folder);
}
