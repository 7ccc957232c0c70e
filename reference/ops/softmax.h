/* The activations that work on whole rows. */
#ifndef TC_SOFTMAX_H
#define TC_SOFTMAX_H

#include "formula.h"

void tc_softmax(tc_evaluation *e);
void tc_softmax_grad(tc_evaluation *e);
void tc_log_softmax(tc_evaluation *e);
void tc_log_softmax_grad(tc_evaluation *e);

#endif
