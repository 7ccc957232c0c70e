/* Host memory between two pages that may not be touched. To map and unmap it for each tensor costs
 * more than most kernels do, so a process keeps some small pieces for the next tensors. */
#ifndef TC_PAGES_H
#define TC_PAGES_H

#include <stddef.h>

size_t tc_page_bytes(void);

/* `bytes` is a number of whole pages, and they may hold anything. NULL if there is no memory. */
void *tc_take_pages(size_t bytes);
/* To touch them afterwards is a fault, until they are taken again. */
void tc_close_pages(void *memory, size_t bytes);

#endif
