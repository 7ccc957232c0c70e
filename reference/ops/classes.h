/* The definitions of the loss family that take a label per line of classes. */
#ifndef TC_CLASSES_H
#define TC_CLASSES_H

#include "formula.h"

void tc_cross_entropy(tc_evaluation *e);
void tc_cross_entropy_grad(tc_evaluation *e);
void tc_nll_loss(tc_evaluation *e);
void tc_nll_loss_grad(tc_evaluation *e);
void tc_accuracy(tc_evaluation *e);

#endif
