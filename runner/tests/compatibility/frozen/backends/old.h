/* Backends as vendors built them for earlier releases. They see a frozen header, and nothing else
 * of the suite. All their tensors are float32 vectors and matrices, but for a table's keys. */
#ifndef OLD_H
#define OLD_H

#include <tc/backend.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IS(a, b) (strcmp(a, b) == 0)

/* `--option faults=on` makes calls on certain sizes go wrong. */
extern bool old_faults;

tc_status old_say(tc_error *error, tc_status status, const char *message);
tc_status old_refuse(tc_error *error, tc_error_kind kind, const char *rule);
int64_t old_count(const tc_type *type);
void *old_data(const tc_tensor *tensor);
float *old_element(const tc_tensor *tensor, int64_t index);

/* A copy of a struct that is followed by junk, which shows if the runner reads past its size. */
void *old_before_junk(const void *table, size_t size);

/* Fills in all that version 1 has. */
tc_status old_open(const tc_setup *setup, tc_backend *backend, tc_error *error);

#if TC_ABI_VERSION >= 2
extern const tc_autograd old_engine;
extern const tc_tables old_tables;
tc_status old_pull_or_push(const tc_call *call, tc_error *error);
#endif

#endif
