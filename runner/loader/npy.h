/* NumPy's .npy format, versions 1 to 3. An error names the cause, and the caller the file. */
#ifndef TC_NPY_H
#define TC_NPY_H

#include <tc/error.h>
#include <tc/tensor.h>

typedef struct tc_npy {
    const char *path; /* borrowed */
    tc_type type;
    /* NULL, or "uint16" or "void16". NumPy has no bfloat16, and these are how it is saved, so
     * `type` says bfloat16; but the file does not. */
    const char *stand_in;
    bool is_swapped; /* its byte order is not this machine's */
    bool is_column_major;
    int64_t header_bytes;
} tc_npy;

/* Reads the header, and checks that the file has just the bytes that it promises. */
tc_status tc_npy_open(const char *path, tc_npy *npy, tc_error *error);

/* Writes the block of that `shape` whose first element is at `start`, row-major and bit for bit.
 * It must lie within the array. */
tc_status tc_npy_read(const tc_npy *npy, const int64_t *start, const int64_t *shape, void *elements,
                      tc_error *error);

#endif
