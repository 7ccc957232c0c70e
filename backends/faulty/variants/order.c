/* Backends that differ in the order of ties. */
#include "quirk.h"

const tc_quirk tc_order_variants[] = {
    {0},
};
