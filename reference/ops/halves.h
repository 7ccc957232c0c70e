/* For a gated op, whose two operands may come as the halves of one tensor. */
#ifndef TC_HALVES_H
#define TC_HALVES_H

#include "formula.h"

/* Applies elementwise formulas of x and y. Without y, those are the halves of x along its last
 * axis, and a gradient op gives their gradients side by side. */
void tc_evaluate_on_halves(tc_evaluation *e, const tc_definition *formulas);

#endif
