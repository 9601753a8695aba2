/* Timings for benchmark_*.c: printed, never judged. */
#ifndef TG_TESTING_BENCHMARK_H
#define TG_TESTING_BENCHMARK_H

#include "testing.h"

/* Runs a command line three to seven times, prints the fastest run's time and peak memory under
 * `label`, and returns that run. */
run time_line(const char *label, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same for a call of the C API; returns the seconds. */
double time_call(const char *label, tg_status (*call)(void *payload), void *payload);

/* The same for a command line, or else a call, on one and on two threads in turn. */
void time_threads(const char *label, const char *line, tg_status (*call)(void *payload),
                  void *payload);

/* Prints how many times as fast `ours` was as another program, if that is installed. */
void time_other_program(const char *label, run ours, const char *line);

/* Runs Testing/Benchmarks/peers/<script and arguments> with the Python that TOMOGAUGE_PEER_PYTHON
 * names, and prints how many times as fast `ours` was. Says so and does nothing if that is unset.
 */
void time_peer(const char *label, run ours, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
