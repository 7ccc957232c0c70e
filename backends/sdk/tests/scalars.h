/* A tc_eager whose tensors are float64 scalars, with `add` and `multiply`. Any thread may use it.
 */
#ifndef TC_SCALARS_H
#define TC_SCALARS_H

#include <tc/sdk.h>
#include <tc/test.h>

extern tc_eager tc_scalars;

/* How many tensors and nodes the engine holds from it. */
long tc_live_tensors(void);
long tc_live_nodes(void);

/* Short forms of the engine's functions, which end the test if those fail. */
const tc_tensor *tc_leaf(double value, bool stop_gradient);
const tc_tensor *tc_binary(const char *op, const tc_tensor *x, const tc_tensor *y);
void tc_backward_from(const tc_tensor *root, bool retain_graph);
double tc_scalar_of(const tc_tensor *tensor);
double tc_gradient_of(const tc_tensor *leaf);
void tc_let_go(const tc_tensor *tensor);

#endif
