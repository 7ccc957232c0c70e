/* What the entries of the unary and activation families share. */
#ifndef TC_FUNCTIONS_H
#define TC_FUNCTIONS_H

#include "shapes.h"

#define TC_FUNCTION(op_name) .name = (op_name), .inputs = {{"x"}}, .outputs = {{"out"}}
#define TC_IN_PLACE_FUNCTION(op_name)                                                              \
    .name = (op_name), .inputs = {{"x"}}, .outputs = {{"out", .inplace = "x"}}

#define TC_OR_RECIPROCAL " A division may be a product with the reciprocal."
#define TC_ELSEWHERE_ZERO " Elsewhere it is 0 or 0·out_grad, and at NaN it is not judged."

#endif
