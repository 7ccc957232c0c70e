/* The ids of a table's last pull or push, and their rows. In training a push has the ids of the
 * pull before it, and then it need not look them up. */
#ifndef TC_OMP_TRAIL_H
#define TC_OMP_TRAIL_H

#include "store.h"

/* Starts as {0}. The ids of all slots lie in a row, and each has a position in it. */
typedef struct tc_omp_trail {
    int64_t count, capacity;
    uint64_t *keys;
    uint32_t *numbers; /* of each key's row, or TC_OMP_NO_ROW if it had none then */
    uint64_t *picked;  /* room for a copy of the keys in which some are 0 */
} tc_omp_trail;

/* Makes room for `count` ids, and may forget the old ones. False if there is no memory. */
bool tc_omp_prepare_trail(tc_omp_trail *trail, int64_t count);
/* Leaves it as it started. Rows may not be renumbered without this. */
void tc_omp_forget_trail(tc_omp_trail *trail);

/* Puts `count` keys at the positions from `first` on, with their rows as by tc_omp_look_up. Gives
 * true if a key that is not padding has no row. */
bool tc_omp_lay_trail(const tc_omp_trail *trail, const tc_omp_store *store, int64_t first,
                      int64_t count, const uint64_t *keys, int32_t floats);
/* True if these keys are there already, and all but padding have rows. */
bool tc_omp_is_on_trail(const tc_omp_trail *trail, int64_t first, int64_t count,
                        const uint64_t *keys);

#endif
