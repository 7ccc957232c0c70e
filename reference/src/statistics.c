#include "statistics.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Of one test. A step has at most 1 + 26 of them, and 4 comparisons of seeds. */
#define FALSE_ALARM 1e-14

tc_sample tc_sample_new(tc_evaluation *e, int64_t count, tc_dtype dtype) {
    int bits = tc_dtype_table[dtype].precision;
    return (tc_sample){TC_NEW(e->arena, tc_quantile, count), count,
                       ldexp(2, bits && bits < 24 ? -bits : -24), 0.5};
}

/* How far a share among `count` independent trials may stray. Both inequalities give this. */
static double margin(int64_t count) {
    return sqrt(log(2 / FALSE_ALARM) / (2 * (double)count));
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The most by which the share of draws that surely lie below a probability exceeds it. Mirrored,
 * the same for those above. */
static double largest_excess(const tc_sample *sample, bool mirrored, double *ends) {
    for (int64_t i = 0; i < sample->count; i++)
        ends[i] = mirrored ? 1 - sample->draws[i].low : sample->draws[i].high;
    qsort(ends, (size_t)sample->count, sizeof *ends, ascending);
    double excess = 0;
    for (int64_t i = 0; i < sample->count; i++)
        excess = fmax(excess, (double)(i + 1) / (double)sample->count - ends[i]);
    return excess;
}

static void test_distribution(tc_evaluation *e, int number, const tc_sample *sample) {
    double *ends = TC_NEW(e->arena, double, sample->count);
    double distance = fmax(largest_excess(sample, false, ends), largest_excess(sample, true, ends));
    double allowed = margin(sample->count) + sample->slack;
    if (distance > allowed)
        tc_reject(e, number,
                  "the distribution of %" PRId64 " draws is off by %.3g; chance allows %.3g",
                  sample->count, distance, allowed);
}

/* -1 or 1, and 0 for a draw that straddles the split. */
static int side_of(const tc_sample *sample, int64_t index) {
    return (sample->draws[index].low >= sample->split) -
           (sample->draws[index].high <= sample->split);
}

/* No draw is in two of the pairs, so that they are independent. */
static void test_lag(tc_evaluation *e, int number, const tc_sample *sample, int64_t lag) {
    int64_t pairs = 0;
    int64_t agree = 0;
    int64_t differ = 0;
    for (int64_t i = 0; i + lag < sample->count; i++) {
        int product = i & lag ? 0 : side_of(sample, i) * side_of(sample, i + lag);
        pairs += !(i & lag);
        agree += product > 0;
        differ += product < 0;
    }
    double due = 2 * sample->split * (1 - sample->split); /* the share that differs */
    double allowed = margin(pairs) + 2 * sample->slack;
    double agreeing = (double)agree / (double)pairs;
    double differing = (double)differ / (double)pairs;
    if (agreeing > 1 - due + allowed || differing > due + allowed)
        tc_reject(e, number,
                  "draws that are %" PRId64 " apart depend on each other: %.3g of %" PRId64
                  " pairs agree, and %.3g ± %.3g should",
                  lag, agreeing > 1 - due ? agreeing : 1 - differing, pairs, 1 - due, allowed);
}

void tc_test_sample(tc_evaluation *e, int number, const tc_sample *sample) {
    if (sample->count == 0)
        return;
    test_distribution(e, number, sample);
    for (int64_t lag = 1; lag < sample->count; lag *= 2)
        test_lag(e, number, sample, lag);
    double chance = 1;
    for (int64_t i = 0; i < sample->count && chance > FALSE_ALARM; i++)
        chance *= fmin(1, sample->draws[i].high - sample->draws[i].low + 2 * sample->slack);
    e->draw.is_unique = chance <= FALSE_ALARM;
}

/* SplitMix64's output function. */
double tc_own_draw(int64_t index) {
    uint64_t z = ((uint64_t)index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return ((double)((z ^ (z >> 31)) >> 12) + 0.5) * 0x1p-52;
}

/* ---- The urn. No sum is ever subtracted from, so small weights survive large ones. ---- */

tc_urn tc_urn_new(tc_arena *arena, int64_t count) {
    int64_t leaves = 1;
    while (leaves < count)
        leaves *= 2;
    return (tc_urn){TC_NEW(arena, double, 2 * leaves), leaves};
}

void tc_urn_set(tc_urn urn, int64_t index, double weight) {
    urn.sums[urn.leaves + index] = weight;
    for (int64_t node = (urn.leaves + index) / 2; node; node /= 2)
        urn.sums[node] = urn.sums[2 * node] + urn.sums[2 * node + 1];
}

double tc_urn_weight(tc_urn urn, int64_t index) {
    return urn.sums[urn.leaves + index];
}

tc_quantile tc_urn_quantile(tc_urn urn, int64_t index) {
    double before = 0;
    for (int64_t node = urn.leaves + index; node > 1; node /= 2)
        before += node % 2 ? urn.sums[node - 1] : 0;
    return (tc_quantile){before / urn.sums[1], (before + tc_urn_weight(urn, index)) / urn.sums[1]};
}

int64_t tc_urn_index(tc_urn urn, double probability) {
    double rest = probability * urn.sums[1];
    int64_t node = 1;
    while (node < urn.leaves) {
        bool right = rest >= urn.sums[2 * node] && urn.sums[2 * node + 1] > 0;
        rest -= right ? urn.sums[2 * node] : 0;
        node = 2 * node + right;
    }
    return node - urn.leaves;
}
