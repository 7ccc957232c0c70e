/* Tensors and pins whose elements are in a .npy "file". */
#ifndef TC_FILES_H
#define TC_FILES_H

#include "loader/npy.h"
#include "loader/suite.h"

/* A type, and where its elements lie. */
typedef struct tc_stored {
    tc_type type;
    const tc_json *name; /* NULL if there is no file */
    tc_npy npy;
    int64_t start[TC_MAX_RANK];
} tc_stored;

/* A relative name starts from the folder of the case file that has it. */
const char *tc_path_of_file(const tc_json *name, tc_arena *arena);

/* Opens the "file" of `json`. stored->type holds its "dtype" and `shape` where it gives them: they
 * are checked against the file, which supplies the rest. `shape` may be NULL. */
tc_status tc_find_stored(const tc_json *json, const tc_json *shape, tc_arena *arena,
                         tc_stored *stored, tc_error *error);
tc_status tc_load_stored(const tc_stored *stored, tc_arena *arena, const void **data,
                         tc_error *error);

/* True if the key "file" occurs anywhere in it. */
bool tc_may_name_files(const tc_json *json);
/* Folds into the suite's digest the files of its entries from `first` on. It passes over what is
 * wrong with a case or a file: loading the case tells that, if it is selected. */
void tc_digest_files(tc_suite *suite, size_t first);

#endif
