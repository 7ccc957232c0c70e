/* The words in which a demand and an observation meet. */
#ifndef TC_PHRASES_H
#define TC_PHRASES_H

/* The kinds of tensor that every op must meet. */
enum { SCALAR, EMPTY, RANK_9, TAIL, LARGE, TALL, MISALIGNED, STRIDED, UNKNOWN, SHAPE_KINDS };
static const char *const shape_kinds[SHAPE_KINDS] = {"a 0-D tensor",
                                                     "an empty tensor",
                                                     "rank 9",
                                                     "an odd last dimension above 32",
                                                     "over 65,536 elements",
                                                     "over 65,535 rows of several elements",
                                                     "a misaligned input",
                                                     "a strided input",
                                                     "unknown dimensions"};

enum { NAN_VALUE, INFINITE, MINUS_ZERO, SUBNORMAL, EXTREME, BIG_INTEGER, VALUE_KINDS };
static const char *const value_kinds[VALUE_KINDS] = {"NaN",
                                                     "Inf",
                                                     "-0",
                                                     "a subnormal",
                                                     "the largest magnitudes",
                                                     "an integer that no float of its size holds"};

/* The kinds of data on which a budget must be sharp. */
enum { ANY_DATA, NEAR_ZERO, LARGE_MEAN, SHORT_SUM, LONG_SUM, DATA_KINDS };
static const char *const data_kinds[DATA_KINDS] = {
    "any data", "near-zero data", "data with a large mean", "a short sum", "a long sum"};

/* Kernels change their algorithm with the size, and the one for large tensors forgets things. */
enum { PAST_THRESHOLDS = 4096 };

#define IN_DTYPE "%s in %s"
#define LARGE_ATTRIBUTE "`%s` away from its default on over 4,096 elements"
#define PAST_SMALL "over 4,096 elements"
#define LARGER_BATCH "a second call in one case that differs only in its larger first dimension"
#define TWICE "one tensor given twice"
#define STRIDED_TARGET "a strided tensor that is overwritten"
#define ONE_EMPTY_SEQUENCE "a single sequence that is empty"
#define PAST_32_BITS "over 2^31 elements"
#define MANY "200 tensors in a list"
#define MISALIGNED_OUTPUTS "misaligned outputs"
#define IN_PLACE "an in-place call"
#define PROMOTION "promotion"
#define UNUSED_OUTPUTS "a backward pass with unused outputs"
#define STOPPED_INPUTS "a backward pass with stopped inputs"
#define DTYPE "the dtype %s"
#define GRADIENT "a gradient in %s"
#define RULE "rule %s"
#define SHARP "under 10%% blunt in %s on %s"
#define ATTRIBUTE "`%s` away from its default"
#define CHOICE "`%s` as %s"
#define OPTIONAL "a call %s `%s`"
#define AS_TENSOR "`%s` as a tensor"
#define NEGATIVE "a negative `%s`"
#define SWEEP "every %s value"
#define SWEEP_TO "every %s value, to %s"
#define SWEEP_GRADIENT "a gradient at every %s value"

#endif
