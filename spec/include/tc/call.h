/* Reading and building a tc_call. A name passed here must be one that the op has. */
#ifndef TC_CALL_H
#define TC_CALL_H

#include <tc/error.h>
#include <tc/tensor.h>

typedef struct tc_op tc_op;

/* ---- Reading ---- */

const tc_input *tc_call_list(const tc_call *call, const char *name);
const tc_tensor *tc_call_tensor(const tc_call *call, const char *name); /* NULL if left out */
const tc_attr *tc_call_attr(const tc_call *call, const char *name);
int64_t tc_call_int(const tc_call *call, const char *name); /* a bool, an int or a dtype */
double tc_call_real(const tc_call *call, const char *name);
/* True if a string attribute is `text`. */
bool tc_call_is(const tc_call *call, const char *name, const char *text);

/* The dtype that selects the kernel: that of the input that the catalogue marks, else that of the
 * first tensor, else the attribute `dtype`. It is float32 if those are left out. */
tc_dtype tc_call_dtype(const tc_call *call);

/* False while a value is still to be read from a tensor. */
bool tc_attr_is_known(const tc_attr *attr);
bool tc_attr_entry_is_known(const tc_attr *attr, int32_t index);

/* ---- Building: all memory comes from the arena, and a setter needs a call made here ---- */

/* No inputs, no outputs, and each attribute at its default. */
tc_call *tc_call_new(tc_arena *arena, const tc_op *op);
void tc_call_set_list(tc_call *call, tc_arena *arena, const char *name,
                      const tc_tensor *const *tensors, int32_t count);
void tc_call_set_tensor(tc_call *call, tc_arena *arena, const char *name, const tc_tensor *tensor);
/* Sets `count` outputs, all wanted, and returns the flags. */
bool *tc_call_set_outputs(tc_call *call, tc_arena *arena, int32_t count);

tc_attr *tc_call_edit_attr(tc_call *call, const char *name);
void tc_attr_set_int(tc_attr *attr, tc_arena *arena, tc_attr_kind kind, int64_t value);
void tc_attr_set_ints(tc_attr *attr, tc_arena *arena, const int64_t *values, int32_t count);
void tc_attr_set_real(tc_attr *attr, double value);

/* A copy in which every tensor, those of attributes too, is replaced by what `map` gives for it.
 * A NULL map keeps them. */
typedef const tc_tensor *(*tc_tensor_map)(void *context, const tc_tensor *tensor);
tc_call *tc_call_map(const tc_call *call, tc_arena *arena, tc_tensor_map map, void *context);

/* A copy that borrows nothing from `call` but its tensors. Its op must be in the catalogue. */
tc_call *tc_call_keep(const tc_call *call, tc_arena *arena);

/* Gives the row-major elements of a tensor in host memory, or NULL if they cannot be had. */
typedef const void *(*tc_tensor_reader)(void *context, const tc_tensor *tensor);
/* Replaces each attribute tensor that `read` can read by its value. True if none is left. */
bool tc_call_resolve(tc_call *call, tc_arena *arena, tc_tensor_reader read, void *context);

#endif
