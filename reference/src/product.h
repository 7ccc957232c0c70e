/* A product that may be taken in any order (rule prod.5). */
#ifndef TC_PRODUCT_H
#define TC_PRODUCT_H

#include "number.h"

/* Its bounds are a disc around the exact value: boxes would grow with each complex factor. */
typedef struct tc_product {
    tc_math m;
    int64_t count;
    uint64_t integer;
    tc_real re, im;      /* the exact value */
    tc_real size, reach; /* its magnitude from below, and from above with the factors' errors */
    tc_real least, most; /* of any product of some of the factors that are finite and not zero */
    bool is_open;        /* a factor's own bounds say too little */
} tc_product;

tc_product tc_product_start(tc_math m);
tc_product tc_product_times(tc_product product, tc_number factor);
tc_product tc_product_join(tc_product a, tc_product b);
tc_number tc_product_result(const tc_product *product);

#endif
