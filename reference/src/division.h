/* Division that rounds its quotient down, so that x = y·quotient + remainder. Both take integers,
 * of which y is not 0, and real floats. */
#ifndef TC_DIVISION_H
#define TC_DIVISION_H

#include "number.h"

tc_number tc_floor_divide(tc_math m, tc_number x, tc_number y);
tc_number tc_remainder(tc_math m, tc_number x, tc_number y);

#endif
