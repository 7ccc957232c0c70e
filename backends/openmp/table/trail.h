/* The ids of a table's last pull, and their rows. In training the next push has the same ids, and
 * then it need not look them up. */
#ifndef TC_OMP_TRAIL_H
#define TC_OMP_TRAIL_H

#include "table.h"

/* Starts as {0}. The ids of all slots lie in a row. */
typedef struct tc_omp_trail {
    int64_t count;
    uint64_t *keys;
    uint32_t *numbers;
    bool is_whole; /* every key but padding has its row's number */
} tc_omp_trail;

/* Makes room for a pull, which fills it in. False if there is no memory. */
bool tc_omp_start_trail(tc_omp_trail *trail, int64_t count);
/* Leaves it as it started. Rows may not be renumbered without this. */
void tc_omp_forget_trail(tc_omp_trail *trail);
/* True if it is whole, and holds just the ids of this batch. */
bool tc_omp_is_on_trail(const tc_omp_trail *trail, const tc_omp_batch *batch);

#endif
