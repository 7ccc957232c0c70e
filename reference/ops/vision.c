/* Sampling images between their pixels, and the boxes of a detector. */
#include "vision.h"

const tc_definition tc_vision_definitions[] = {
    {"grid_sample", tc_evaluate_grid_sample}, {"grid_sample_grad", tc_evaluate_grid_sample_grad},
    {"roi_align", tc_evaluate_roi_align},     {"roi_align_grad", tc_evaluate_roi_align_grad},
    {"prior_box", tc_evaluate_prior_box},     {0},
};
