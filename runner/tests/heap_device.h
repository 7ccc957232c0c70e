/* A device that is the heap, for test backends. */
#ifndef TC_HEAP_DEVICE_H
#define TC_HEAP_DEVICE_H

#include <tc/backend.h>

extern const tc_memory tc_heap_device;
/* How many of its allocations have not been released. */
extern long tc_heap_device_allocations;

#endif
