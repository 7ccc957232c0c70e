#include "program/protocol.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

void tc_put_event(tc_text *out, tc_event event, const void *payload) {
    tc_text_append(out, &event, sizeof event);
    tc_text_append(out, payload, event.bytes);
}

bool tc_send_all(int socket, const void *bytes, size_t count) {
    for (size_t sent = 0; sent < count;) {
        ssize_t more = send(socket, (const char *)bytes + sent, count - sent, MSG_NOSIGNAL);
        if (more < 0 && errno != EINTR)
            return false;
        sent += more > 0 ? (size_t)more : 0;
    }
    return true;
}

bool tc_receive_all(int socket, void *bytes, size_t count) {
    for (size_t got = 0; got < count;) {
        ssize_t more = read(socket, (char *)bytes + got, count - got);
        if (more == 0 || (more < 0 && errno != EINTR))
            return false;
        got += more > 0 ? (size_t)more : 0;
    }
    return true;
}

/* One description of the format serves both directions: each transfer_* function writes what its
 * argument holds, or reads into it. Reading past the end yields zeros and sets `broken`. */
typedef struct codec {
    tc_text *out; /* NULL when reading */
    const char *next, *end;
    tc_arena *arena;
    tc_values values;
    bool broken;
    bool blanks_passes;
} codec;

enum { GRAIN = 16 }; /* blocks start on it, so that a reader can use them where they lie */

static void transfer(codec *c, void *bytes, size_t count) {
    if (c->out) {
        tc_text_append(c->out, bytes, count);
    } else if (count <= (size_t)(c->end - c->next)) {
        memcpy(bytes, c->next, count);
        c->next += count;
    } else {
        memset(bytes, 0, count);
        c->broken = true;
    }
}

#define TRANSFER(c, field) transfer(c, &(field), sizeof(field))

/* Each counted item takes at least a byte, which bounds what a broken count can allocate. */
static int32_t transfer_count(codec *c, int32_t count) {
    TRANSFER(c, count);
    c->broken = c->broken || count < 0 || (!c->out && count > c->end - c->next);
    return c->broken ? 0 : count;
}

static bool transfer_flag(codec *c, bool flag) {
    uint8_t byte = flag;
    TRANSFER(c, byte);
    return byte != 0;
}

static const void *transfer_block(codec *c, const void *block, size_t count) {
    static const char padding[GRAIN];
    if (c->out) {
        tc_text_append(c->out, padding, -c->out->length % GRAIN);
        tc_text_append(c->out, block, count);
        return block;
    }
    size_t skipped = -(uintptr_t)c->next % GRAIN;
    c->broken = c->broken || skipped + count > (size_t)(c->end - c->next);
    if (c->broken)
        return padding;
    c->next += skipped + count;
    return c->next - count;
}

static const char *transfer_string(codec *c, const char *string) {
    int32_t size = transfer_count(c, string ? (int32_t)strlen(string) + 1 : 0);
    string = transfer_block(c, string, (size_t)size);
    c->broken = c->broken || size == 0 || string[size - 1] != '\0';
    return c->broken ? "" : string;
}

/* A copy of the object to write, or a zeroed one to read into. */
static void *workpiece(codec *c, const void *object, size_t size) {
    return c->out ? tc_arena_copy(c->arena, object, size) : tc_arena_alloc(c->arena, size);
}

static tc_value *transfer_reference(codec *c, const void *value) {
    int32_t id = value ? ((const tc_value *)value)->id : -1;
    TRANSFER(c, id);
    c->broken = c->broken || id < -1 || id >= c->values.count;
    return c->broken || id < 0 ? NULL : c->values.items[id];
}

static const tc_tensor **transfer_tensors(codec *c, const tc_tensor *const *tensors,
                                          int32_t count) {
    const tc_tensor **items = workpiece(c, tensors, (size_t)count * sizeof(tc_tensor *));
    for (int32_t i = 0; i < count; i++)
        items[i] = (const tc_tensor *)transfer_reference(c, items[i]);
    return items;
}

static void transfer_values(codec *c, tc_values *values) {
    values->count = transfer_count(c, values->count);
    values->items = workpiece(c, values->items, (size_t)values->count * sizeof(tc_value *));
    for (int32_t i = 0; i < values->count; i++)
        values->items[i] = transfer_reference(c, values->items[i]);
}

static void transfer_value(codec *c, tc_value *value) {
    TRANSFER(c, value->tensor.type);
    TRANSFER(c, value->declared);
    value->name = transfer_string(c, value->name);
    value->alias = transfer_reference(c, value->alias);
    TRANSFER(c, value->kind);
    int32_t offsets = transfer_count(c, (int32_t)value->tensor.lod_count);
    value->tensor.lod_count = offsets;
    value->tensor.lod =
        offsets ? transfer_block(c, value->tensor.lod, (size_t)offsets * sizeof(int64_t)) : NULL;
    if (value->kind == TC_VALUE_TABLE) {
        tc_named_table *named = workpiece(c, value->table, sizeof *named);
        TRANSFER(c, named->table.config);
        named->value = value;
        value->table = &named->table;
    }
    value->needs_gradient = transfer_flag(c, value->needs_gradient);
    value->opaque = transfer_flag(c, value->opaque);
    c->broken = c->broken || !tc_type_is_within_limits(&value->tensor.type);
    if (c->broken || !transfer_flag(c, value->source))
        return;
    tc_source *source = workpiece(c, value->source, sizeof *source);
    TRANSFER(c, source->fill);
    TRANSFER(c, source->layout);
    source->like = transfer_reference(c, source->like);
    if (transfer_flag(c, source->data))
        source->data = transfer_block(c, source->data, tc_bytes(&value->tensor.type));
    value->source = source;
}

static const void *transfer_numbers(codec *c, const void *numbers, int32_t count) {
    return transfer_flag(c, numbers) ? transfer_block(c, numbers, (size_t)count * 8) : NULL;
}

static void transfer_attr(codec *c, tc_attr *attr) {
    TRANSFER(c, attr->kind);
    TRANSFER(c, attr->real);
    TRANSFER(c, attr->imag);
    attr->count = transfer_count(c, attr->count);
    attr->ints = transfer_numbers(c, attr->ints, attr->count);
    attr->reals = transfer_numbers(c, attr->reals, attr->count);
    attr->imags = transfer_numbers(c, attr->imags, attr->count);
    if (transfer_flag(c, attr->texts)) {
        const char **texts = workpiece(c, attr->texts, (size_t)attr->count * sizeof *texts);
        for (int32_t i = 0; i < attr->count; i++)
            texts[i] = transfer_string(c, texts[i]);
        attr->texts = texts;
    }
    attr->text = transfer_flag(c, attr->text) ? transfer_string(c, attr->text) : NULL;
    attr->tensor = (const tc_tensor *)transfer_reference(c, attr->tensor);
    if (transfer_flag(c, attr->entries))
        attr->entries = transfer_tensors(c, attr->entries, attr->count);
}

static const tc_call *transfer_call(codec *c, const tc_call *given, int32_t output_count) {
    const tc_op *op = tc_op_find(transfer_string(c, given ? given->op : NULL));
    c->broken = c->broken || !op;
    if (!op)
        return NULL;
    tc_call *call = given ? tc_call_map(given, c->arena, NULL, NULL) : tc_call_new(c->arena, op);
    for (int32_t i = 0; i < call->input_count; i++) {
        tc_input *input = (tc_input *)&call->inputs[i];
        input->count = transfer_count(c, input->count);
        input->tensors = transfer_tensors(c, input->tensors, input->count);
    }
    for (int32_t i = 0; i < call->attr_count; i++)
        transfer_attr(c, (tc_attr *)call->attrs[i]);
    bool *wanted = tc_call_set_outputs(call, c->arena, output_count);
    for (int32_t i = 0; i < output_count; i++)
        wanted[i] = transfer_flag(c, given && given->wanted[i]);
    call->inplace = transfer_flag(c, call->inplace);
    const tc_value *table =
        transfer_reference(c, call->table ? tc_value_of_table(call->table) : NULL);
    call->table = table ? table->table : NULL;
    return call;
}

static const tc_backward *transfer_backward(codec *c, const tc_backward *given) {
    tc_backward *backward = workpiece(c, given, sizeof *backward);
    transfer_values(c, &backward->roots);
    transfer_values(c, &backward->seeds);
    transfer_values(c, &backward->leaves);
    transfer_values(c, &backward->hooks);
    transfer_values(c, &backward->bystanders);
    backward->retain_graph = transfer_flag(c, backward->retain_graph);
    backward->create_graph = transfer_flag(c, backward->create_graph);
    backward->allow_unused = transfer_flag(c, backward->allow_unused);
    return backward;
}

static const tc_reaction *transfer_reaction(codec *c, const tc_reaction *given) {
    tc_reaction *reaction = workpiece(c, given, sizeof *reaction);
    if (transfer_flag(c, reaction->call))
        reaction->call = transfer_call(c, reaction->call, 1);
    reaction->once = transfer_flag(c, reaction->once);
    reaction->fails = transfer_flag(c, reaction->fails);
    return reaction;
}

static void transfer_step(codec *c, tc_step *step) {
    transfer_values(c, &step->operands);
    transfer_values(c, &step->outputs);
    transfer_values(c, &step->dropped);
    transfer_values(c, &step->tables);
    TRANSFER(c, step->action);
    c->broken = c->broken || (unsigned)step->action >= TC_ACTION_COUNT;
    step->no_grad = transfer_flag(c, step->no_grad);
    TRANSFER(c, step->parts);
    step->saved = transfer_flag(c, step->saved);
    TRANSFER(c, step->error);
    /* The worker learns that inference is to be asked, never what it should give. */
    if (transfer_flag(c, step->inferred) && !c->out)
        step->inferred = TC_NEW(c->arena, tc_type, step->outputs.count);
    if (transfer_flag(c, step->call))
        step->call = transfer_call(c, step->call, step->outputs.count);
    if (transfer_flag(c, step->backward))
        step->backward = transfer_backward(c, step->backward);
    if (transfer_flag(c, step->reaction))
        step->reaction = transfer_reaction(c, step->reaction);
}

static void transfer_program(codec *c, tc_program *program) {
    c->blanks_passes = transfer_flag(c, c->blanks_passes);
    TRANSFER(c, program->period);
    program->misaligned_outputs = transfer_flag(c, program->misaligned_outputs);
    program->tests_inference = transfer_flag(c, program->tests_inference);
    program->tests_graph = transfer_flag(c, program->tests_graph);
    program->values.count = transfer_count(c, program->values.count);
    program->step_count = transfer_count(c, program->step_count);
    if (!c->out) {
        program->values.items = TC_NEW(c->arena, tc_value *, program->values.count);
        program->steps = TC_NEW(c->arena, tc_step, program->step_count);
    }
    c->values.items = program->values.items;
    for (int32_t id = 0; id < program->values.count && !c->broken; id++) {
        tc_value *value = workpiece(c, program->values.items[id], sizeof *value);
        value->id = id;
        transfer_value(c, value);
        c->values.count++;
        if (c->out)
            tc_arena_free(c->arena);
        else
            c->values.items[id] = value;
    }
    for (int32_t i = 0; i < program->step_count && !c->broken; i++) {
        tc_step step = program->steps[i];
        transfer_step(c, &step);
        c->broken = c->broken || step.parts < 0 || step.parts >= program->step_count - i;
        if (c->out)
            tc_arena_free(c->arena);
        else
            program->steps[i] = step;
        i += c->blanks_passes && step.backward && !c->broken ? step.parts : 0;
    }
}

void tc_encode_program(const tc_program *program, tc_request request, tc_text *out) {
    tc_arena scratch = {0};
    tc_program copy = *program;
    transfer_program(
        &(codec){.out = out, .arena = &scratch, .blanks_passes = request == TC_RUN_EAGER}, &copy);
}

tc_status tc_decode_program(const void *bytes, size_t count, tc_arena *arena, tc_program *program,
                            tc_error *error) {
    codec c = {.next = bytes, .end = (const char *)bytes + count, .arena = arena};
    *program = (tc_program){0};
    transfer_program(&c, program);
    return c.broken || c.next != c.end ? tc_fail(error, "the program arrived malformed") : TC_OK;
}
