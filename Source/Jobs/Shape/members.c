/* The members of a population: listed, read, turned to one side and prepared. */
#include "Jobs/Shape/study.h"

#include "IO/input.h"

#include "Core/options.h"
#include "Shape/population.h"

enum {
    MOST_SUBJECTS = 2000
};

/* The file's name less all extensions, numbered if another has taken it. */
static char *unique_name(GHashTable *taken, char *base)
{
    char *stem = base + strspn(base, ".");
    stem[strcspn(stem, ".\r\n")] = 0;
    for (int number = 1;; number++) {
        char *name = number == 1 ? g_strdup(stem) : g_strdup_printf("%s-%d", stem, number);
        if (*name && g_hash_table_add(taken, g_ascii_strdown(name, -1)))
            return name;
        g_free(name);
    }
}

/* Once the files are read, a name that repeats the patient's is withheld. */
static void name_members(tg__shape_study *study)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < study->count; i++) {
        g_autofree char *base = tg__shape_file_name(&study->subjects[i], study->members[i].path);
        g_free(study->members[i].name);
        study->members[i].name = unique_name(taken, base);
    }
}

tg_status tg__list_members(tg__shape_study *study, const char *const *inputs)
{
    g_autoptr(GPtrArray) paths = NULL;
    TG_TRY(tg__shape_paths(&paths, inputs));
    int64_t size;
    if (paths->len == 1)
        TG_TRY(tg__blame(tg__file_size(&size, paths->pdata[0]), paths->pdata[0]));
    if (paths->len < 2 || paths->len > MOST_SUBJECTS)
        return tg__fail(TG_ERROR_INPUT,
                        "a model takes 2 to %d shapes, not %u; give meshes, label "
                        "volumes, a folder of them or a list file",
                        MOST_SUBJECTS, paths->len);
    TG_ALLOCATE_ZEROS(study->members, paths->len);
    TG_ALLOCATE_ZEROS(study->subjects, paths->len);
    for (study->count = 0; study->count < paths->len; study->count++)
        study->members[study->count].path = g_strdup(paths->pdata[study->count]);
    name_members(study);
    return TG_OK;
}

ptrdiff_t tg__find_member(const tg__shape_study *study, const char *name)
{
    for (size_t i = 0; i < study->count; i++)
        if (!g_ascii_strcasecmp(name, study->members[i].name) ||
            !strcmp(name, study->members[i].path))
            return (ptrdiff_t)i;
    for (size_t i = 0; i < study->count; i++) {
        g_autofree char *base = g_path_get_basename(study->members[i].path);
        size_t length = strlen(name);
        if (length && !g_ascii_strncasecmp(name, base, length) &&
            (!base[length] || base[length] == '.'))
            return (ptrdiff_t)i;
    }
    return -1;
}

typedef struct preparing {
    tg__shape_study *study;
    size_t total;
    tg__shape_source *sources;
    tg__outline *outlines;
    tg__topology topology;
} preparing;

static void preparing_clear(preparing *p)
{
    for (size_t i = 0; p->outlines && i < p->total; i++) {
        tg__shape_source_clear(&p->sources[i]);
        tg__outline_clear(&p->outlines[i]);
    }
    g_free(p->sources);
    g_free(p->outlines);
    tg__topology_clear(&p->topology);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(preparing, preparing_clear)

/* A bad input does not stop the rest, so that one run names them all. */
static tg_status note_failure(const preparing *p, size_t index, tg_status status)
{
    if (status != TG_ERROR_INPUT)
        return status;
    tg__shape_member *member = &p->study->members[index];
    member->failure = g_strdup(tg_last_error());
    g_autofree char *folder = g_path_get_dirname(member->path);
    g_autofree char *prefix = g_strconcat(folder, "/", NULL),
                    *name = tg__shape_file_name(&p->study->subjects[index], member->path);
    GString *reason = g_string_new(member->failure);
    g_string_replace(reason, member->path, name, 0);
    g_string_replace(reason, prefix, "", 0);
    member->plain_failure = g_string_free(reason, false);
    return TG_OK;
}

static tg_status read_member(size_t index, void *payload)
{
    const preparing *p = payload;
    const char *path = p->study->members[index].path;
    tg__shape_source *source = &p->sources[index];
    tg_status status = tg__shape_surface_read(source, path, &p->study->options);
    p->study->subjects[index].identifiers = g_steal_pointer(&source->identifiers);
    if (status == TG_OK)
        status = tg__blame(tg__outline_of(&p->outlines[index], source), path);
    return note_failure(p, index, status);
}

static void move_to_end(void *items, size_t index, size_t count, size_t size)
{
    char *at = (char *)items + index * size;
    g_autofree void *item = g_memdup2(at, size);
    memmove(at, at + size, (count - 1 - index) * size);
    memcpy((char *)items + (count - 1) * size, item, size);
}

static void set_aside_failures(const preparing *p)
{
    tg__shape_study *study = p->study;
    for (size_t i = 0; i < study->count;) {
        if (!study->members[i].failure) {
            i++;
            continue;
        }
        move_to_end(study->members, i, p->total, sizeof *study->members);
        move_to_end(study->subjects, i, p->total, sizeof *study->subjects);
        move_to_end(p->sources, i, p->total, sizeof *p->sources);
        move_to_end(p->outlines, i, p->total, sizeof *p->outlines);
        study->count--;
        study->skipped++;
    }
}

static tg_status report_failures(const tg__shape_study *study)
{
    g_autoptr(GString) reasons = g_string_new(NULL);
    size_t all = study->count + study->skipped;
    for (size_t i = study->count; i < all; i++)
        g_string_append_printf(reasons, "\n  %s", study->members[i].failure);
    if (study->skipped && (!study->options.skip_unusable || study->count < 2))
        return tg__fail(
            TG_ERROR_INPUT, "%zu of %zu shapes cannot be used%s:%s", study->skipped, all,
            study->count < 2 ? "" : tg__worded(" (--skip-unusable leaves them out)"), reasons->str);
    if (study->skipped)
        tg__notice("%zu of %zu shapes are left out:%s", study->skipped, all, reasons->str);
    return TG_OK;
}

static tg_status match_sides(const preparing *p)
{
    g_autofree bool *is_mirrored = NULL;
    TG_ALLOCATE(is_mirrored, p->study->count);
    TG_TRY(tg__find_mirror_images(is_mirrored, p->outlines, p->study->count));
    for (size_t i = 0; i < p->study->count; i++)
        if ((p->study->subjects[i].is_mirrored = is_mirrored[i])) {
            tg__shape_source_mirror(&p->sources[i]);
            tg__outline_mirror(&p->outlines[i]);
        }
    return TG_OK;
}

typedef struct of_subject {
    const tg__topology *topology;
    size_t subject;
} of_subject;

static bool is_shared(const tg__trait *trait, void *payload)
{
    const of_subject *own = payload;
    return tg__is_shared(own->topology, own->subject, trait);
}

/* A template passes over a subject's stray handles, so only its own are cut. */
static tg_status prepare_member(size_t index, void *payload)
{
    const preparing *p = payload;
    tg__shape *subject = &p->study->subjects[index];
    tg__shape_source *source = &p->sources[index];
    tg__repair_policy policy = {is_shared, &(of_subject){&p->topology, index},
                                index != p->topology.template_subject};
    tg_status status = p->topology.is_spherical
                           ? tg__sphere_of_source(subject, source, &p->study->options, true)
                           : tg__shape_prepare(subject, source, &policy);
    tg__shape_source_clear(source);
    p->study->members[index].missing_traits =
        p->topology.is_spherical ? 0 : p->topology.missing[index];
    status = tg__blame(status, p->study->members[index].path);
    return p->topology.is_spherical ? note_failure(p, index, status) : status;
}

static tg_status give_notices(const tg__shape_study *study)
{
    g_autofree char *mirrored = tg__mirrored_names(study);
    if (*mirrored)
        tg__notice("these are mirror images of the others, and were mirrored to match: %s "
                   "(--keep-sides turns that off)",
                   mirrored);
    for (size_t i = 0; i < study->count; i++) {
        tg__shape_notices(&study->subjects[i], study->members[i].path);
        if (study->members[i].missing_traits)
            tg__notice("%s lacks a piece, hole or handle that most subjects have; the landmarks "
                       "there lie on what is nearest",
                       study->members[i].name);
        if (study->subjects[i].feature_count != study->subjects[0].feature_count)
            return tg__fail(TG_ERROR_INPUT,
                            "%s: it has %zu features and the first shape %zu; give all the same",
                            study->members[i].path, study->subjects[i].feature_count,
                            study->subjects[0].feature_count);
    }
    return TG_OK;
}

tg_status tg__prepare_members(tg__template_start *start, tg__shape_study *study)
{
    g_auto(preparing) p = {study, .total = study->count};
    TG_ALLOCATE_ZEROS(p.sources, p.total);
    TG_ALLOCATE_ZEROS(p.outlines, p.total);
    TG_TRY(tg__parallel("reading", p.total, read_member, &p));
    name_members(study);
    set_aside_failures(&p);
    if (study->count < 2)
        return report_failures(study);
    if (!study->options.keep_sides)
        TG_TRY(match_sides(&p));
    TG_TRY(tg__find_topology(&p.topology, p.outlines, study->count));
    TG_TRY(tg__parallel(p.topology.is_spherical ? "mapping to the sphere" : "repairing",
                        study->count, prepare_member, &p));
    set_aside_failures(&p);
    TG_TRY(report_failures(study));
    if (!p.topology.is_spherical)
        *start =
            (tg__template_start){g_steal_pointer(&p.topology.poses), p.topology.template_subject};
    return give_notices(study);
}
