/* Convolutions and pooling: small images, with attributes that have an entry per spatial axis. */
#include "fuzz/hints.h"

#include <string.h>

static void set_list(tc_sketch *s, tc_proposal *p, const char *name, int32_t count, int64_t least,
                     int64_t most) {
    int64_t entries[6];
    for (int32_t i = 0; i < count; i++)
        entries[i] = tc_draw_chance(s, 50) ? least : tc_draw_between(s, least, most);
    tc_json_set(s->arena, &p->attrs, name, tc_json_of_integers(s->arena, entries, count));
}

/* Makes the first operand an image, unless it is held and of the right rank. Gives its channels. */
static int64_t hint_image(tc_sketch *s, tc_proposal *p, int rank) {
    static const char *const formats[2][2] = {{"NCHW", "NHWC"}, {"NCDHW", "NDHWC"}};
    const bool channels_last = tc_draw_chance(s, 40);
    const int channel_axis = channels_last ? rank - 1 : 1;
    tc_operand *image = &p->operands[0];
    if (!image->held || image->type.rank != rank) {
        *image = (tc_operand){image->port, .type = {p->lead.dtype, rank}};
        image->type.shape[0] = tc_draw_chance(s, 3) ? 0 : tc_draw_between(s, 1, 3);
        for (int d = 1; d < rank; d++)
            image->type.shape[d] = tc_draw_length(s, rank == 4 && d != channel_axis ? 12 : 6);
    }
    tc_json_set(s->arena, &p->attrs, "data_format",
                tc_json_of_string(formats[rank - 4][channels_last]));
    set_list(s, p, "strides", rank - 2, 1, 3);
    set_list(s, p, "paddings", (rank - 2) * (tc_draw_chance(s, 30) ? 2 : 1), 0, 2);
    return image->type.shape[channel_axis];
}

/* Few sizes are valid, so the attributes that decide them are fixed. */
static void ask_for_a_size(tc_sketch *s, tc_proposal *p, const tc_type *filter) {
    const bool channels_last = strcmp(tc_json_get(&p->attrs, "data_format")->text, "NHWC") == 0;
    const int64_t *lengths = p->operands[0].type.shape + (channels_last ? 1 : 2);
    int64_t sizes[2];
    for (int i = 0; i < 2; i++)
        sizes[i] = 2 * (lengths[i] - 1) + filter->shape[2 + i] + tc_draw_between(s, 0, 1);
    set_list(s, p, "strides", 2, 2, 2);
    set_list(s, p, "dilations", 2, 1, 1);
    set_list(s, p, "paddings", 2, 0, 0);
    tc_json_set(s->arena, &p->attrs, "output_size", tc_json_of_integers(s->arena, sizes, 2));
}

static void hint_convolution(tc_sketch *s, tc_proposal *p) {
    const char *op = p->op->name;
    const int rank = strcmp(op, "conv3d") == 0 ? 5 : 4;
    const int64_t channels = hint_image(s, p, rank);
    int64_t groups = strstr(op, "depthwise") ? channels : tc_draw_between(s, 1, 3);
    if (groups == 0 || channels % groups)
        groups = 1;
    tc_json_set(s->arena, &p->attrs, "groups", tc_json_of_integer(s->arena, groups));
    set_list(s, p, "dilations", rank - 2, 1, 2);

    const int64_t each = tc_draw_between(s, 1, 3);
    tc_type filter = {p->lead.dtype, rank, {groups * each, channels / groups}};
    for (int d = 2; d < rank; d++)
        filter.shape[d] = tc_draw_between(s, 1, 3);
    if (strstr(op, "transpose")) {
        filter.shape[0] = channels;
        filter.shape[1] = each;
        set_list(s, p, "output_padding", tc_draw_chance(s, 40) ? 2 : 0, 0, 1);
        set_list(s, p, "output_size", 0, 0, 0);
        if (tc_draw_chance(s, 40))
            ask_for_a_size(s, p, &filter);
    }
    tc_set_operands(s, p, "filter", 1, filter);
}

static void hint_pooling(tc_sketch *s, tc_proposal *p) {
    hint_image(s, p, 4);
    set_list(s, p, "kernel_size", 2, 2, 5);
}

const tc_hint tc_conv_hints[] = {
    {"conv2d", hint_convolution}, {"depthwise_conv2d", hint_convolution},
    {"conv3d", hint_convolution}, {"conv2d_transpose", hint_convolution},
    {"pool2d", hint_pooling},     {0},
};
