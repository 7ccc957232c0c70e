/* A layered layout. Every arrow points down; one that skips a row passes between its boxes, in a
 * lane that all arrows to the same node share. */
#include "layout.h"

#include <tc/report.h>

#include <stdlib.h>

enum { ROW_BOXES = 4, SWEEPS = 5, MARGIN = 8, GAP = 18, ROW_GAP = 36, WIDE_APART = 100 };

/* A box, or a lane's stretch through one row. */
typedef struct item {
    int x, width;       /* x is its centre */
    int row, order;     /* within the row, so far */
    int pull, pulls;    /* in a sweep: the sum of the places that its links ask for */
    struct item *above; /* the next stretch up of the lane that leads to it */
    struct item *below; /* of a stretch */
} item;

typedef struct row {
    item **items;
    int count, boxes;
    int top, height;
} row;

typedef struct link {
    item *upper, *lower;
    int offset; /* from the upper one's centre */
} link;

typedef struct layout {
    tc_arena arena;
    const tc_drawing *drawing;
    tc_box *boxes;
    item *items; /* per node */
    row *rows;
    link *links;
    int row_count, link_count;
} layout;

static int larger(int a, int b) {
    return a > b ? a : b;
}

/* ---- Sizes ---- */

int tc_line_width(const char *line) {
    tc_arena arena = {0};
    tc_text text = {&arena};
    tc_text_append_printable(&text, line);
    int columns = 0;
    /* Characters from U+3000 on may be twice as wide. */
    for (const unsigned char *at = (const unsigned char *)tc_text_string(&text); *at; at++)
        columns += *at >= 0xe3 ? 2 : (*at & 0xc0) != 0x80;
    tc_arena_free(&arena);
    return columns * 22 / 3 + 1;
}

static tc_box measure(const tc_drawn_node *node) {
    int width = larger(tc_line_width(node->name), tc_line_width(node->origin));
    for (int32_t i = 0; i < node->note_count; i++)
        width = larger(width, tc_line_width(node->notes[i]));
    width += 4 * TC_BOX_PADDING;
    for (int32_t i = 0; i < node->entry_count; i++)
        width = larger(width, (tc_line_width(node->entries[i].label) + TC_BOX_PADDING) *
                                  node->entry_count);
    return (tc_box){.width = width,
                    .height = (2 + node->note_count) * TC_LINE_HEIGHT + 2 * TC_BOX_PADDING +
                              (node->entry_count ? TC_STRIP_HEIGHT : 0)};
}

static int entry_offset(const layout *l, int32_t node, int32_t entry) {
    int width = l->boxes[node].width;
    return width * (2 * entry + 1) / (2 * l->drawing->nodes[node].entry_count) - width / 2;
}

/* ---- Rows ---- */

/* Each node goes in the first row with room below all that feed it. */
static void choose_rows(layout *l) {
    for (int32_t i = 0; i < l->drawing->node_count; i++) {
        const tc_drawn_node *node = &l->drawing->nodes[i];
        item *box = &l->items[i];
        while (l->rows[box->row].boxes == ROW_BOXES)
            box->row++;
        /* Starting on both sides of the middle keeps a fan from drifting sideways. */
        box->x = l->rows[box->row].boxes++ < ROW_BOXES / 2 ? -WIDE_APART : WIDE_APART;
        l->row_count = larger(l->row_count, box->row + 1);
        for (int32_t j = 0; j < node->entry_count; j++) {
            int32_t target = node->entries[j].target;
            if (target >= 0)
                l->items[target].row = larger(l->items[target].row, box->row + 1);
        }
    }
}

static void add_to_row(layout *l, item *added) {
    row *r = &l->rows[added->row];
    added->order = r->count;
    TC_PUSH(&l->arena, r->items, r->count, added);
}

/* Where an arrow to `target` is in row `index`. Extends its lane up to there. */
static item *approach(layout *l, item *target, int index) {
    item *at = target;
    for (; at->row > index; at = at->above) {
        if (at->above)
            continue;
        at->above = TC_NEW(&l->arena, item, 1);
        *at->above = (item){.row = at->row - 1, .below = at};
        add_to_row(l, at->above);
        TC_PUSH(&l->arena, l->links, l->link_count, ((link){at->above, at}));
    }
    return at;
}

static void fill_rows(layout *l) {
    for (int32_t i = 0; i < l->drawing->node_count; i++) {
        const tc_drawn_node *node = &l->drawing->nodes[i];
        item *box = &l->items[i];
        box->width = l->boxes[i].width;
        add_to_row(l, box);
        l->rows[box->row].height = larger(l->rows[box->row].height, l->boxes[i].height);
        for (int32_t j = 0; j < node->entry_count; j++) {
            if (node->entries[j].target < 0)
                continue;
            item *lower = approach(l, &l->items[node->entries[j].target], box->row + 1);
            TC_PUSH(&l->arena, l->links, l->link_count,
                    ((link){box, lower, entry_offset(l, i, j)}));
        }
    }
}

/* ---- Places within a row ---- */

static int leftmost_first(const void *a, const void *b) {
    const item *one = *(item *const *)a, *other = *(item *const *)b;
    return one->x != other->x ? one->x - other->x : one->order - other->order;
}

static int spacing(const row *r, int index) {
    return (r->items[index - 1]->width + r->items[index]->width) / 2 + GAP;
}

/* Parts the items that overlap, evenly: each goes halfway between where pushing them to the right
 * and to the left would put it. */
static void spread(layout *l, row *r) {
    qsort((void *)r->items, (size_t)r->count, sizeof(item *), leftmost_first);
    int *right = TC_NEW(&l->arena, int, r->count);
    for (int i = 0; i < r->count; i++)
        right[i] = i ? larger(r->items[i]->x, right[i - 1] + spacing(r, i)) : r->items[i]->x;
    for (int i = r->count - 1, left = r->items[i]->x; i >= 0; i--) {
        left = left < r->items[i]->x ? left : r->items[i]->x;
        r->items[i]->x = (left + right[i]) / 2;
        r->items[i]->order = i;
        left -= i ? spacing(r, i) : 0;
    }
}

/* Moves each item of a row to the mean of those that it is linked to, above or below it. */
static void settle(layout *l, int index, bool downward) {
    for (int i = 0; i < l->link_count; i++) {
        const link *k = &l->links[i];
        item *moved = downward ? k->lower : k->upper;
        if (moved->row == index) {
            moved->pull += downward ? k->upper->x + k->offset : k->lower->x - k->offset;
            moved->pulls++;
        }
    }
    row *r = &l->rows[index];
    for (int i = 0; i < r->count; i++) {
        item *moved = r->items[i];
        moved->x = moved->pulls ? moved->pull / moved->pulls : moved->x;
        moved->pull = moved->pulls = 0;
    }
    spread(l, r);
}

/* ---- The picture ---- */

static void frame(layout *l, tc_picture *picture) {
    int left = INT32_MAX;
    for (const row *r = l->rows; r < l->rows + l->row_count; r++)
        if (r->items[0]->x - r->items[0]->width / 2 < left)
            left = r->items[0]->x - r->items[0]->width / 2;
    int top = MARGIN;
    for (row *r = l->rows; r < l->rows + l->row_count; r++) {
        r->top = top;
        top += r->height + ROW_GAP;
        picture->height = r->top + r->height + MARGIN;
        for (int i = 0; i < r->count; i++) {
            item *moved = r->items[i];
            moved->x += MARGIN - left;
            picture->width = larger(picture->width, moved->x + moved->width / 2 + MARGIN);
        }
    }
}

static const char *route(layout *l, int32_t node, int32_t entry, tc_arena *arena) {
    const item *from = &l->items[node];
    item *target = &l->items[l->drawing->nodes[node].entries[entry].target];
    int x = from->x + entry_offset(l, node, entry);
    int y = l->rows[from->row].top + l->boxes[node].height;
    tc_text path = {&l->arena};
    tc_text_printf(&path, "M%d %d", x, y);
    for (const item *at = approach(l, target, from->row + 1); at; at = at->below) {
        int top = l->rows[at->row].top;
        if (at->x == x)
            continue;
        if (y < top - ROW_GAP)
            tc_text_printf(&path, "V%d", top - ROW_GAP);
        /* The curve ends early, so that an arrow's head is on a straight piece. */
        tc_text_printf(&path, "c0 22 %d 8 %d %d", at->x - x, at->x - x, ROW_GAP - 6);
        x = at->x;
        y = top - 6;
    }
    return tc_format(arena, "%sV%dm-4-6l4 6 4-6", path.data, l->rows[target->row].top);
}

tc_picture tc_lay_out(const tc_drawing *drawing, tc_arena *arena) {
    int32_t count = drawing->node_count;
    tc_picture picture = {.boxes = TC_NEW(arena, tc_box, count)};
    layout l = {.drawing = drawing, .boxes = picture.boxes};
    l.items = TC_NEW(&l.arena, item, count);
    l.rows = TC_NEW(&l.arena, row, count);
    for (int32_t i = 0; i < count; i++)
        l.boxes[i] = measure(&drawing->nodes[i]);
    choose_rows(&l);
    fill_rows(&l);
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = 0; i < l.row_count; i++)
            settle(&l, sweep % 2 ? l.row_count - 1 - i : i, sweep % 2 == 0);
    frame(&l, &picture);
    for (int32_t i = 0; i < count; i++) {
        const tc_drawn_node *node = &drawing->nodes[i];
        tc_box *box = &l.boxes[i];
        box->x = l.items[i].x - box->width / 2;
        box->y = l.rows[l.items[i].row].top;
        box->paths = TC_NEW(arena, const char *, node->entry_count);
        for (int32_t j = 0; j < node->entry_count; j++)
            box->paths[j] = node->entries[j].target < 0 ? NULL : route(&l, i, j, arena);
    }
    tc_arena_free(&l.arena);
    return picture;
}
