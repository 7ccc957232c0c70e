/* Recurrent networks. A run takes the inputs of all its steps in one product. Each step is then one
 * product for the whole batch, and a cell per sequence. A gradient runs the network again. */
#include "engines/cells.h"
#include "kernels.h"

#include <tc/catalogue.h>

#include <inttypes.h>
#include <string.h>

/* What a run keeps of its steps. Each matrix has a row per step and sequence. */
typedef struct run_tape {
    tc_tensor input, gates, inner, h_before, c_before;
} run_tape;

typedef struct network {
    tc_job *job;
    tc_rnn rnn;
    tc_dtype dtype;
    const int32_t *lengths; /* or NULL */
    run_tape *tapes;
} network;

/* One step of a run. `out` is the layer's output or its gradient, with a row as in a tape. */
typedef struct step {
    const network *n;
    int32_t run;
    tc_omp_cell cell; /* without the arrays of any sequence */
    tc_tensor out;
    tc_tensor h, c, product; /* a row per sequence */
    tc_tensor hidden_grads;  /* a row as in a tape */
    int64_t t;
} step;

/* ---- Matrices ---- */

static tc_tensor matrix_at(const network *n, void *data, int64_t rows, int64_t columns) {
    return tc_tensor_of(&(tc_type){n->dtype, 2, {rows, columns}}, data);
}

static tc_status new_matrix(const network *n, int64_t rows, int64_t columns, tc_tensor *matrix) {
    void *data;
    TC_TRY(tc_job_scratch_bytes(n->job, (size_t)(rows * columns) * tc_dtype_size(n->dtype), &data));
    *matrix = matrix_at(n, data, rows, columns);
    return TC_OK;
}

/* A row-major tensor with its leading axes joined. */
static tc_tensor flattened(const network *n, const tc_tensor *tensor) {
    const tc_type *type = &tensor->type;
    return matrix_at(n, tc_data(tensor), tc_extent(type, 0, 2), type->shape[2]);
}

static void *row_of(const tc_tensor *matrix, int64_t row) {
    return (char *)tc_data(matrix) +
           (size_t)(row * matrix->type.shape[1]) * tc_dtype_size(matrix->type.dtype);
}

/* Part `index` of a matrix that is cut into parts of `rows` rows. */
static tc_tensor part_of(const network *n, const tc_tensor *matrix, int64_t index, int64_t rows) {
    return matrix_at(n, row_of(matrix, index * rows), rows, matrix->type.shape[1]);
}

/* Adds up the parts of a matrix, each of which has the shape of `out`. */
static tc_status add_parts(const network *n, const tc_tensor *out, const tc_tensor *matrix,
                           int64_t parts) {
    tc_tensor stacked = tc_tensor_of(
        &(tc_type){n->dtype, 3, {parts, out->type.shape[0], out->type.shape[1]}}, tc_data(matrix));
    return tc_omp_sum(n->job, out, &(tc_omp_expression){NULL, {&stacked}});
}

static tc_status multiply(const network *n, const tc_tensor *out, tc_tensor a, tc_tensor b) {
    return tc_omp_matmul(n->job, out, (tc_omp_factor){a}, (tc_omp_factor){b});
}

static const tc_tensor *weight(const network *n, int32_t run, tc_rnn_weight which) {
    return tc_call_list(n->job->call, "weight_list")
        ->tensors[tc_rnn_weight_index(&n->rnn, run, which)];
}

/* Copies the rows of a run from tensor `index` of a list of states. */
static void load_state(const network *n, const tc_tensor *to, const char *list, int index,
                       int32_t run) {
    tc_tensor all = flattened(n, tc_call_list(n->job->call, list)->tensors[index]);
    tc_tensor from = part_of(n, &all, run, n->rnn.batch);
    tc_omp_copy(n->job, to, &from);
}

/* And back, into an output that may not be wanted. */
static void store_state(const network *n, const tc_tensor *from, const char *list, int index,
                        int32_t run) {
    const tc_tensor *output = n->job->outputs[tc_output_index(n->job->call, list) + index];
    if (!output)
        return;
    tc_tensor all = flattened(n, output);
    tc_tensor to = part_of(n, &all, run, n->rnn.batch);
    tc_omp_copy(n->job, &to, from);
}

/* ---- Cells ---- */

static step first_step(const network *n, int32_t run, const tc_tensor *out) {
    tc_omp_cell cell = {n->rnn.cell,
                        n->dtype,
                        n->rnn.hidden,
                        tc_omp_formula_of(n->job, "sigmoid"),
                        tc_omp_formula_of(n->job, n->rnn.cell == TC_CELL_RELU ? "relu" : "tanh"),
                        tc_data(weight(n, run, TC_INPUT_BIAS)),
                        tc_data(weight(n, run, TC_HIDDEN_BIAS))};
    return (step){n, run, cell, *out};
}

static size_t unit_bytes(const network *n) {
    return (size_t)n->rnn.hidden * tc_dtype_size(n->dtype);
}

static bool has_ended(const step *s, int64_t sequence) {
    return s->n->lengths && s->t >= s->n->lengths[sequence];
}

/* The cell of a sequence, and in *out this run's share of its row of s->out. */
static tc_omp_cell cell_of(const step *s, int64_t sequence, void **out) {
    const run_tape *tape = &s->n->tapes[s->run];
    int64_t row = s->t * s->n->rnn.batch + sequence;
    tc_omp_cell cell = s->cell;
    cell.gates = row_of(&tape->gates, row);
    cell.inner = row_of(&tape->inner, row);
    cell.h_before = row_of(&tape->h_before, row);
    cell.c_before = row_of(&tape->c_before, row);
    cell.h = row_of(&s->h, sequence);
    cell.c = row_of(&s->c, sequence);
    *out = (char *)row_of(&s->out, row) + tc_rnn_is_reversed(&s->n->rnn, s->run) * unit_bytes(s->n);
    return cell;
}

/* Past the end of a sequence h_before is 0, so that the product for U's gradient may take it. */
static void cells_forward(const void *plan, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const step *s = plan;
    size_t bytes = unit_bytes(s->n);
    for (int64_t sequence = begin; sequence < end; sequence++) {
        void *out;
        tc_omp_cell cell = cell_of(s, sequence, &out);
        if (has_ended(s, sequence)) {
            memset(cell.h_before, 0, bytes);
            memset(out, 0, bytes);
            continue;
        }
        memcpy(cell.h_before, cell.h, bytes);
        if (cell.kind == TC_CELL_LSTM)
            memcpy(cell.c_before, cell.c, bytes);
        cell.hidden = row_of(&s->product, sequence);
        tc_omp_cell_forward(&cell);
        memcpy(out, cell.h, bytes);
    }
}

/* s->product is what the later step has sent back through U. */
static void cells_backward(const void *plan, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const step *s = plan;
    for (int64_t sequence = begin; sequence < end; sequence++) {
        void *out_grad;
        tc_omp_cell cell = cell_of(s, sequence, &out_grad);
        cell.hidden = row_of(&s->hidden_grads, s->t * s->n->rnn.batch + sequence);
        tc_omp_add_to(s->n->job, cell.dtype, cell.units, cell.h, row_of(&s->product, sequence));
        if (has_ended(s, sequence)) {
            memset(cell.gates, 0, (size_t)s->n->rnn.gates * unit_bytes(s->n));
            memset(cell.hidden, 0, (size_t)s->n->rnn.gates * unit_bytes(s->n));
            continue;
        }
        tc_omp_add_to(s->n->job, cell.dtype, cell.units, cell.h, out_grad);
        tc_omp_cell_backward(&cell);
    }
}

static void run_cells(const step *s, tc_omp_worker cells) {
    enum { COST_OF_A_GATE = 4 }; /* in mapped elements */
    const tc_rnn *rnn = &s->n->rnn;
    int64_t work = rnn->batch * rnn->gates * rnn->hidden * COST_OF_A_GATE;
    tc_omp_share(tc_omp_team_size(s->n->job, rnn->batch, work), rnn->batch, cells, s);
}

/* ---- Forward ---- */

static tc_status new_tape(const network *n, const tc_tensor *input, run_tape *tape) {
    const tc_rnn *rnn = &n->rnn;
    int64_t rows = rnn->steps * rnn->batch;
    tape->input = *input;
    TC_TRY(new_matrix(n, rows, rnn->gates * rnn->hidden, &tape->gates));
    TC_TRY(new_matrix(n, rows, rnn->hidden, &tape->h_before));
    TC_TRY(new_matrix(n, rows, rnn->gates > 1 ? rnn->hidden : 0, &tape->inner));
    return new_matrix(n, rows, rnn->states > 1 ? rnn->hidden : 0, &tape->c_before);
}

static tc_status run_forward(const network *n, int32_t run, const tc_tensor *input,
                             const tc_tensor *out, bool gives_states) {
    const tc_rnn *rnn = &n->rnn;
    step s = first_step(n, run, out);
    TC_TRY(new_tape(n, input, &n->tapes[run]));
    TC_TRY(new_matrix(n, rnn->batch, rnn->hidden, &s.h));
    TC_TRY(new_matrix(n, rnn->batch, rnn->hidden, &s.c));
    TC_TRY(new_matrix(n, rnn->batch, rnn->gates * rnn->hidden, &s.product));
    for (int i = 0; i < rnn->states; i++)
        load_state(n, i ? &s.c : &s.h, "pre_state", i, run);
    TC_TRY(multiply(n, &n->tapes[run].gates, *input,
                    tc_swap_last_axes(weight(n, run, TC_INPUT_WEIGHT))));
    tc_tensor recurrent = tc_swap_last_axes(weight(n, run, TC_HIDDEN_WEIGHT));
    for (int64_t i = 0; i < rnn->steps && rnn->batch; i++) {
        s.t = tc_rnn_time(rnn, run, i, rnn->steps);
        TC_TRY(multiply(n, &s.product, s.h, recurrent));
        run_cells(&s, cells_forward);
    }
    for (int i = 0; i < rnn->states && gives_states; i++)
        store_state(n, i ? &s.c : &s.h, "state", i, run);
    return TC_OK;
}

/* With `gives_outputs` false, it only fills the tapes. */
static tc_status run_network(tc_job *job, bool gives_outputs, network *n) {
    const tc_tensor *lengths = tc_call_tensor(job->call, "sequence_length");
    *n = (network){job, tc_rnn_of(job->call), tc_call_dtype(job->call),
                   lengths ? tc_data(lengths) : NULL};
    const tc_rnn *rnn = &n->rnn;
    int64_t bad = lengths ? tc_rnn_bad_length(rnn, n->lengths) : -1;
    if (bad >= 0)
        return tc_job_refuse(
            job, TC_INVALID_ARGUMENT, 5,
            tc_format(job->arena, "sequence %" PRId64 " has the length %d", bad, n->lengths[bad]));
    n->tapes = TC_NEW(job->arena, run_tape, rnn->runs);
    tc_tensor input = flattened(n, tc_call_tensor(job->call, "x"));
    for (int32_t first = 0; first < rnn->runs; first += rnn->directions) {
        tc_tensor out;
        if (gives_outputs && first + rnn->directions == rnn->runs && job->outputs[0])
            out = flattened(n, job->outputs[0]);
        else
            TC_TRY(new_matrix(n, input.type.shape[0], rnn->directions * rnn->hidden, &out));
        for (int32_t run = first; run < first + rnn->directions; run++)
            TC_TRY(run_forward(n, run, &input, &out, gives_outputs));
        input = out;
    }
    return TC_OK;
}

static tc_status rnn(tc_job *job) {
    network n;
    return run_network(job, true, &n);
}

/* ---- Backward ---- */

/* Of a matrix and of its bias, from the gradients of the product with `rows`. */
static tc_status weight_grads(const network *n, int32_t run, tc_rnn_weight matrix,
                              tc_rnn_weight bias, const tc_tensor *grads, const tc_tensor *rows) {
    const tc_tensor **all = n->job->outputs + tc_output_index(n->job->call, "weight_list_grad");
    const tc_tensor *of_matrix = all[tc_rnn_weight_index(&n->rnn, run, matrix)];
    const tc_tensor *of_bias = all[tc_rnn_weight_index(&n->rnn, run, bias)];
    if (of_matrix)
        TC_TRY(multiply(n, of_matrix, tc_swap_last_axes(grads), *rows));
    return of_bias ? tc_omp_sum(n->job, of_bias, &(tc_omp_expression){NULL, {grads}}) : TC_OK;
}

/* Leaves the gradients of W·v in the tape's gates. */
static tc_status run_backward(const network *n, int32_t run, const tc_tensor *out_grad) {
    const tc_rnn *rnn = &n->rnn;
    const run_tape *tape = &n->tapes[run];
    step s = first_step(n, run, out_grad);
    s.hidden_grads = tape->gates;
    if (rnn->cell == TC_CELL_GRU)
        TC_TRY(new_matrix(n, rnn->steps * rnn->batch, rnn->gates * rnn->hidden, &s.hidden_grads));
    TC_TRY(new_matrix(n, rnn->batch, rnn->hidden, &s.h));
    TC_TRY(new_matrix(n, rnn->batch, rnn->hidden, &s.c));
    TC_TRY(new_matrix(n, rnn->batch, rnn->hidden, &s.product));
    tc_omp_clear(n->job, &s.product);
    for (int i = 0; i < rnn->states; i++)
        load_state(n, i ? &s.c : &s.h, "state_grad", i, run);
    const tc_tensor *recurrent = weight(n, run, TC_HIDDEN_WEIGHT);
    for (int64_t i = rnn->steps - 1; i >= 0 && rnn->batch; i--) {
        s.t = tc_rnn_time(rnn, run, i, rnn->steps);
        run_cells(&s, cells_backward);
        TC_TRY(multiply(n, &s.product, part_of(n, &s.hidden_grads, s.t, rnn->batch), *recurrent));
    }
    tc_omp_add_to(n->job, n->dtype, tc_numel(&s.h.type), tc_data(&s.h), tc_data(&s.product));
    for (int i = 0; i < rnn->states; i++)
        store_state(n, i ? &s.c : &s.h, "pre_state_grad", i, run);
    TC_TRY(weight_grads(n, run, TC_INPUT_WEIGHT, TC_INPUT_BIAS, &tape->gates, &tape->input));
    return weight_grads(n, run, TC_HIDDEN_WEIGHT, TC_HIDDEN_BIAS, &s.hidden_grads, &tape->h_before);
}

/* Of the layer whose first run is `first`. */
static tc_status input_grad(const network *n, int32_t first, tc_tensor *grad) {
    int64_t rows = n->rnn.steps * n->rnn.batch, width = tc_rnn_width(&n->rnn, first);
    tc_tensor shares;
    if (first == 0)
        *grad = flattened(n, n->job->outputs[0]);
    else
        TC_TRY(new_matrix(n, rows, width, grad));
    TC_TRY(new_matrix(n, n->rnn.directions * rows, width, &shares));
    for (int i = 0; i < n->rnn.directions; i++) {
        tc_tensor share = part_of(n, &shares, i, rows);
        TC_TRY(
            multiply(n, &share, n->tapes[first + i].gates, *weight(n, first + i, TC_INPUT_WEIGHT)));
    }
    return add_parts(n, grad, &shares, n->rnn.directions);
}

static tc_status rnn_grad(tc_job *job) {
    network n;
    TC_TRY(run_network(job, false, &n));
    tc_tensor grad = flattened(&n, tc_call_tensor(job->call, "out_grad"));
    for (int32_t first = n.rnn.runs - n.rnn.directions; first >= 0; first -= n.rnn.directions) {
        for (int32_t run = first; run < first + n.rnn.directions; run++)
            TC_TRY(run_backward(&n, run, &grad));
        if (first > 0 || job->outputs[0])
            TC_TRY(input_grad(&n, first, &grad));
    }
    return TC_OK;
}

const tc_kernel tc_omp_rnn_kernels[] = {
    {"rnn", TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64), rnn},
    {"rnn_grad", TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64), rnn_grad},
    {0},
};
