#include "lab.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void simulate_block(const char *folder, double offset_mm)
{
    g_autoptr(tg_mesh) block = box_mesh(tg__vec_of(0, 0, 0), tg__vec_of(4, 5, 7));
    assert_ok(tg_mesh_write(block, "block.stl"));
    assert_exits(
        0, "tomogauge phantom block.stl --width 48 --voxel 0.25 --noise 20 --offset %g --out '%s'",
        offset_mm, folder);
}

static void end_with_parent(void *unused G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

GPid start_line(const char *log, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(GStrv) words = NULL;
    int file = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    GPid child;
    require(g_shell_parse_argv(line, NULL, &words, NULL) &&
                g_spawn_async_with_fds(NULL, words, NULL,
                                       G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                       end_with_parent, NULL, &child, -1, file, file, NULL),
            "cannot start: %s", line);
    close(file);
    return child;
}

void stop_process(GPid process, int signal_number)
{
    kill(process, signal_number);
    waitpid(process, NULL, 0);
}

static _Noreturn void skip_all(const char *reason, const char *detail)
{
    print_message("skipped: %s %s\n", reason, detail);
    leave_scratch(NULL);
    exit(77);
}

void need_tool(const char *name)
{
    if (!strstr(g_getenv("PATH"), "/usr/sbin"))
        g_setenv("PATH", text_of("%s:/usr/sbin", g_getenv("PATH")), true);
    g_autofree char *path = g_find_program_in_path(name);
    if (!path)
        skip_all("this needs", name);
}

static bool put(const char *path, const char *text)
{
    int file = open(path, O_WRONLY);
    bool written = write(file, text, strlen(text)) > 0;
    close(file);
    return written;
}

void enter_private_network(void)
{
    int user = (int)getuid(), group = (int)getgid();
    if (unshare(CLONE_NEWNET | CLONE_NEWUTS | (user ? CLONE_NEWUSER : 0)) != 0 ||
        (user && !(put("/proc/self/setgroups", "deny") &&
                   put("/proc/self/uid_map", text_of("%d %d 1", user, user)) &&
                   put("/proc/self/gid_map", text_of("%d %d 1", group, group)))) ||
        sethostname("localhost", strlen("localhost")) != 0)
        skip_all("this needs", "a network namespace");
    /* With no address but 127.0.0.1, the C library resolves no names. */
    struct ifreq up = {.ifr_name = "lo", .ifr_flags = IFF_UP}, second = {.ifr_name = "lo:1"};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK + 1)}};
    memcpy(&second.ifr_addr, &address, sizeof address);
    int control = socket(AF_INET, SOCK_DGRAM, 0);
    require(ioctl(control, SIOCSIFFLAGS, &up) == 0 && ioctl(control, SIOCSIFADDR, &second) == 0,
            "loopback cannot be brought up");
    close(control);
}

static void check_example(const char *command)
{
    run ran = assert_exits(0, "%s part/dicom part/reference.stl by-example", command);
    assert_near(
        g_ascii_strtod(ran.out, NULL),
        number_at(read_json("by-program/results.json"), "methods.refined.surface.signed_mean_mm"),
        1e-4);
}

void check_installation(const char *prefix)
{
    g_autofree char *root = realpath(prefix, NULL);
    assert_exits(0, "rm -rf example");
    if (!exists("part"))
        simulate_block("part", 0.1);
    assert_exits(0,
                 "'%s/bin/tomogauge' evaluate part/dicom --reference part/reference.stl --methods "
                 "refined --out by-program",
                 root);
    assert_near(
        number_at(read_json("by-program/results.json"), "methods.refined.surface.signed_mean_mm"),
        0.1, 0.05);
    assert_contains(read_text("by-program/report.html"), "THREE");
    const char *loaded = assert_exits(0, "ldd '%s/bin/tomogauge'", root).out;
    assert_contains(loaded, root);
    assert_null(strstr(loaded, TEST_BUILD_DIR "/lib"));

    const char *example = text_of("%s/share/doc/tomogauge/example", root);
    assert_exits(0, "cmake -S '%s' -B example -G Ninja '-DCMAKE_PREFIX_PATH=%s'", example, root);
    assert_exits(0, "cmake --build example");
    check_example("example/measure");
    char *package = g_strchomp((char *)assert_exits(0, "find '%s' -name tomogauge.pc", root).out);
    const char *flags = assert_exits(0, "pkg-config --cflags --libs '%s'", package).out;
    char *libraries =
        g_strchomp((char *)assert_exits(0, "pkg-config --variable=libdir '%s'", package).out);
    assert_exits(
        0,
        "cc -std=c99 -Wall -Wextra -pedantic -Werror '%s/measure.c' -o measure '-Wl,-rpath,%s' %s",
        example, libraries, flags);
    check_example("./measure");
}
