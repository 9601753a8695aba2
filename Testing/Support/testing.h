/* What the tests share. */
#ifndef TG_TESTING_H
#define TG_TESTING_H

#include "Geometry/mesh.h"
#include "Geometry/volume.h"
#include "Report/json.h"
#include "tomogauge/tomogauge.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* cmocka's own failures jump away unseen by the static analyser. */
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            print_error(__VA_ARGS__);                                                              \
            print_error("\n");                                                                     \
            fail();                                                                                \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_ok(call) require((call) == TG_OK, "%s: %s", #call, tg_last_error())
#define assert_between(value, low, high)                                                           \
    do {                                                                                           \
        double found_ = (value), low_ = (low), high_ = (high);                                     \
        require(found_ >= low_ && found_ <= high_, "%s is %.9g, not in [%.9g, %.9g]", #value,      \
                found_, low_, high_);                                                              \
    } while (0)
#define assert_near(value, expected, margin)                                                       \
    assert_between(value, (expected) - (margin), (expected) + (margin))
#define assert_contains(text, part)                                                                \
    require((text) && strstr(text, part), "'%s' is not in: %s", part, (text) ? (text) : "(null)")
#define assert_fails(call, status, part)                                                           \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        require(strstr(tg_last_error(), part), "'%s' is not in: %s", part, tg_last_error());       \
    } while (0)

#define TEST(name) static void name(void **state G_GNUC_UNUSED)

/* A main that runs the cmocka_unit_test entries in a scratch folder, which is the working folder
 * and is deleted afterwards. An argument selects tests by pattern. */
#define RUN_TESTS(...)                                                                             \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        if (argc > 1)                                                                              \
            cmocka_set_test_filter(argv[1]);                                                       \
        return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);                        \
    }
int enter_scratch(void **state);
int leave_scratch(void **state);

/* Text that lives until the tests end. */
const char *text_of(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A path under the real data. Ends the program as skipped if that data is absent. */
const char *real_data(const char *name);

typedef struct run {
    int status; /* the exit status, or 128 and the signal */
    const char *out, *err;
    double seconds, peak_mb;
} run;

/* Runs a command line, split as a shell would split it; `tomogauge` is the built program. */
run run_line(const char *format, ...) G_GNUC_PRINTF(1, 2);
#define assert_exits(expected, ...)                                                                \
    __extension__({                                                                                \
        run ran_ = run_line(__VA_ARGS__);                                                          \
        require(ran_.status == (expected), "exit status %d, not %d:\n%s%s", ran_.status, expected, \
                ran_.out, ran_.err);                                                               \
        ran_;                                                                                      \
    })

const char *read_text(const char *path);
void write_text(const char *path, const char *text);
bool exists(const char *path);

/* Both live until the tests end. */
json_t *parse_json(const char *text);
json_t *read_json(const char *path);

/* Follows a path such as "methods.otsu.voxel.dice" or "regions.0"; fails if it leads nowhere. */
json_t *json_at(json_t *root, const char *path);
double number_at(json_t *root, const char *path);

tg_mesh *box_mesh(tg__vec low, tg__vec high);
tg_mesh *sphere_mesh(tg__vec centre, double radius, int levels);

#endif
