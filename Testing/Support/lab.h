/* For tests of a lab's setting: a small part to measure, other processes, and servers. */
#ifndef TG_TESTING_LAB_H
#define TG_TESTING_LAB_H

#include "testing.h"

/* Simulates folder/dicom and folder/reference.stl: a block with sides `offset_mm` too far out. */
void simulate_block(const char *folder, double offset_mm);

/* Starts a command line, which ends with the test at the latest. It prints to the file `log`. */
GPid start_line(const char *log, const char *format, ...) G_GNUC_PRINTF(2, 3);
void stop_process(GPid process, int signal_number);

/* Waits up to a minute. */
#define wait_until(condition)                                                                      \
    for (double until_ = tg__seconds() + 60; !(condition); g_usleep(20000))                        \
    require(tg__seconds() < until_, "still not so: %s", #condition)

/* Ends the program as skipped unless the tool is on the PATH or in /usr/sbin. */
void need_tool(const char *name);

/* Moves the test into a network of its own that has only loopback, where no server is exposed and
 * no port is taken. Call it before any thread starts. Ends the program as skipped if that is not
 * allowed. */
void enter_private_network(void);

/* Runs the main job, and the example program, from an installation. */
void check_installation(const char *prefix);

#endif
