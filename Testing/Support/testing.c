#include "testing.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SKIPPED = 77
};

static char *scratch;
static GPtrArray *texts;
static json_t *documents;

int enter_scratch(void **state G_GNUC_UNUSED)
{
    texts = g_ptr_array_new_with_free_func(g_free);
    documents = json_array();
    scratch = g_dir_make_tmp("tomogauge-test-XXXXXX", NULL);
    return scratch ? g_chdir(scratch) : -1;
}

int leave_scratch(void **state G_GNUC_UNUSED)
{
    tg__remove_tree(scratch);
    g_clear_pointer(&scratch, g_free);
    g_clear_pointer(&texts, g_ptr_array_unref);
    g_clear_pointer(&documents, json_decref);
    return 0;
}

static const char *keep(char *text)
{
    g_ptr_array_add(texts, text);
    return text;
}

const char *text_of(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep(g_strdup_vprintf(format, arguments));
    va_end(arguments);
    return text;
}

const char *real_data(const char *name)
{
    if (!exists(TEST_REAL_DATA)) {
        print_message("skipped: the real data is absent\n");
        leave_scratch(NULL);
        exit(SKIPPED);
    }
    return text_of("%s/%s", TEST_REAL_DATA, name);
}

static const char *take_output(int file)
{
    const char *text = read_text(text_of("/proc/self/fd/%d", file));
    close(file);
    return text;
}

run run_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *line = keep(g_strdup_vprintf(format, arguments));
    va_end(arguments);
    g_auto(GStrv) words = NULL;
    require(g_shell_parse_argv(line, NULL, &words, NULL), "cannot split: %s", line);
    if (strcmp(words[0], "tomogauge") == 0) {
        g_free(words[0]);
        words[0] = g_strdup(TEST_PROGRAM);
    }
    int out = open(g_get_tmp_dir(), O_TMPFILE | O_RDWR, 0600);
    int err = open(g_get_tmp_dir(), O_TMPFILE | O_RDWR, 0600), status;
    GPid child;
    double start = tg__seconds();
    require(g_spawn_async_with_fds(NULL, words, NULL,
                                   G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                   &child, -1, out, err, NULL),
            "cannot start: %s", line);
    struct rusage usage;
    require(wait4(child, &status, 0, &usage) == child, "lost: %s", line);
    run ran = {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
               .seconds = tg__seconds() - start,
               .peak_mb = (double)usage.ru_maxrss / 1024};
    ran.out = take_output(out);
    ran.err = take_output(err);
    require(!strstr(ran.err, "Sanitizer") && !strstr(ran.err, "runtime error:"), "%s", ran.err);
    return ran;
}

const char *read_text(const char *path)
{
    char *text;
    require(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);
    return keep(text);
}

void write_text(const char *path, const char *text)
{
    g_mkdir_with_parents(keep(g_path_get_dirname(path)), 0777);
    assert_ok(tg__write_bytes(path, text, strlen(text)));
}

bool exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

json_t *parse_json(const char *text)
{
    json_error_t error;
    json_t *value = json_loads(text, 0, &error);
    require(value, "not JSON (%s): %.200s", error.text, text);
    json_array_append_new(documents, value);
    return value;
}

json_t *read_json(const char *path)
{
    return parse_json(read_text(path));
}

json_t *json_at(json_t *root, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    for (char **key = keys; *key; key++)
        root = json_is_array(root) ? json_array_get(root, strtoul(*key, NULL, 10))
                                   : json_object_get(root, *key);
    require(root, "nothing at %s", path);
    return root;
}

double number_at(json_t *root, const char *path)
{
    json_t *value = json_at(root, path);
    require(json_is_number(value), "%s is not a number", path);
    return json_number_value(value);
}
