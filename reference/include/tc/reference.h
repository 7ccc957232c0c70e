/* The reference interpreter: what a call gives, and how far from that a backend may be. */
#ifndef TC_REFERENCE_H
#define TC_REFERENCE_H

#include <tc/call.h>

/* From `first` up to but not including `end`. */
typedef struct tc_range {
    int64_t first, end;
} tc_range;

/* A row-major tensor on the host. Every tensor of a call that the reference evaluates is the
 * first member of one of these. A complex element has two parts, any other element one. */
typedef struct tc_array {
    tc_tensor tensor;          /* its memory holds the exact values, rounded to nearest */
    uint8_t *flags;            /* per part; NULL or 0 where only that value will do */
    void *low, *high;          /* per part, where its flags say TC_BOUNDED; NaN if no number is */
    struct tc_number *numbers; /* per element, in an unrounded array: they stand for the above */
    tc_range window;           /* the elements that an output holds: all, but in a piece */
    int64_t period;            /* if not 0, an input holds only this many elements, which repeat */
} tc_array;

enum { TC_BOUNDED = 1 << 0, TC_MAY_BE_NAN = 1 << 1, TC_NOT_JUDGED = 1 << 2 };

/* An array of exact values that borrows `data`. */
tc_array *tc_array_of(tc_arena *arena, const tc_type *type, void *data);

/* A number, or a list of them, as an array in the dtype that it was given in. */
const tc_array *tc_attr_array(tc_arena *arena, const tc_attr *attr);

typedef struct tc_settings {
    tc_profile profile;
    /* Outputs also keep their numbers, so that a later call carries their bounds on. */
    bool unrounded;
    uint32_t relaxations; /* any of tc_relaxation */
    /* Every input is flushed and narrowed, where otherwise each only may be. This gives the second
     * right answer of integers and shapes, which have no bounds. */
    bool fully_relaxed;
    /* Rule T14: NULL, or per output what the backend gave, which may be NULL. */
    const tc_array *const *claimed;
} tc_settings;

/* Rule T15: what a random call promises of its draw, beside another call's. */
typedef struct tc_draw_facts {
    enum { TC_NO_PROMISE, TC_FRESH_SEED, TC_FIXED_SEED } seeding;
    int64_t seed;   /* 0 unless it is fixed */
    int32_t output; /* that holds the draw */
    int rule;       /* the op's own, on seeds */
    bool is_unique; /* chance would not give the claimed draw again */
} tc_draw_facts;

typedef struct tc_arrays {
    int32_t count;
    tc_array **items;
    int64_t terms;             /* of each sum, in a forward op that sums */
    struct tc_rows *rows;      /* of the call's table afterwards, if it has one */
    const tc_error *rejection; /* why the claimed outputs are no right answer, or NULL */
    tc_draw_facts draw;
    bool follows_claims; /* other claimed outputs might have given another result */
} tc_arrays;

/* An output that is not wanted may be left zero. Inputs stay as they are, even in place. The
 * statuses are those of tc_infer, and TC_FAILED if memory runs out. */
tc_status tc_evaluate(const tc_call *call, tc_settings settings, tc_arena *arena,
                      tc_arrays *outputs, tc_error *error);

/* The elementwise sum of arrays of one type, added two at a time in any order (rule E4). The
 * result is unrounded; NULL if memory runs out. */
tc_array *tc_accumulate(const tc_array *const *terms, int32_t count, tc_settings settings,
                        tc_arena *arena);

/* Frees what MPFR has cached for this thread. */
void tc_reference_leave_thread(void);

/* ---- The verdict ---- */

typedef struct tc_comparison {
    int64_t wrong, blunt; /* elements */
    int64_t poisoned;     /* the wrong ones that hold the poison */
    int64_t worst;        /* the wrong one that is farthest from its bounds */
    bool has_budget;      /* an element that is not blunt may take several values */
    double budget_used;   /* by the farthest of those: 0 at the exact value, 1 at its bound */
} tc_comparison;

static inline void tc_add_budget(tc_comparison *total, bool has_budget, double used) {
    total->has_budget = total->has_budget || has_budget;
    total->budget_used = used > total->budget_used ? used : total->budget_used;
}

/* `poison` is NULL, or the element that `actual` started out as. That never passes for a NaN. */
tc_comparison tc_compare(const tc_array *expected, const void *actual, const void *poison);
/* Sets a byte per element: 1 where tc_compare finds it wrong, else 0. */
void tc_mark_wrong(const tc_array *expected, const void *actual, const void *poison,
                   uint8_t *marks);

/* ---- Elements as text ---- */

/* Reads a value of the case format into one element, or says why it does not fit. */
tc_status tc_parse_element(tc_dtype dtype, const char *text, void *element, tc_error *error);
/* The shortest text that reads back as element `index`. */
const char *tc_element_text(tc_arena *arena, tc_dtype dtype, const void *data, int64_t index);
/* "[0.99, 1.01]", "exactly 3", "NaN" and the like. */
const char *tc_allowed_text(tc_arena *arena, const tc_array *expected, int64_t index);
/* Part `index` as a double, which rounds only large integers. */
double tc_part_as_double(tc_dtype dtype, const void *data, int64_t index);

#endif
