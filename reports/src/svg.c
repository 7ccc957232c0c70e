/* A drawing as an SVG file. page/graph.js makes the same elements. */
#include "layout.h"
#include "writers.h"

extern const char tc_graph_style[];

enum { INDENT = 8, HEADING_HEIGHT = 20 };

static void append_text(tc_text *svg, const char *class, int x, int y, const char *string) {
    tc_text_printf(svg, "<text class=\"%s\" x=\"%d\" y=\"%d\">", class, x, y);
    tc_append_xml_line(svg, string);
    tc_text_printf(svg, "</text>\n");
}

static void append_strip(tc_text *svg, const tc_drawn_node *node, const tc_box *box) {
    int top = box->height - TC_STRIP_HEIGHT;
    for (int32_t i = 0; i < node->entry_count; i++) {
        int left = box->width * i / node->entry_count;
        int right = box->width * (i + 1) / node->entry_count;
        tc_text_printf(svg, "<path d=\"M%d %dV%dH%d\"/>\n", left, i ? box->height : top, top,
                       right);
        append_text(svg, box->paths[i] ? "entry" : "note", (left + right) / 2,
                    top + TC_STRIP_HEIGHT / 2, node->entries[i].label);
    }
}

static void append_node(tc_text *svg, const tc_drawn_node *node, const tc_box *box) {
    const char *undefined = node->undefined ? " undefined" : "";
    for (int32_t i = 0; i < node->entry_count; i++)
        if (box->paths[i])
            tc_text_printf(svg, "<path class=\"edge%s\" d=\"%s\"/>\n", undefined, box->paths[i]);
    tc_text_printf(svg, "<g class=\"node%s%s\" transform=\"translate(%d %d)\">\n", undefined,
                   node->at_fault ? " at-fault" : "", box->x, box->y);
    tc_text_printf(svg, "<rect width=\"%d\" height=\"%d\" rx=\"6\"/>\n", box->width, box->height);
    int x = box->width / 2, y = TC_BOX_PADDING + TC_LINE_HEIGHT / 2;
    append_text(svg, "name", x, y, node->name);
    append_text(svg, "origin", x, y + TC_LINE_HEIGHT, node->origin);
    for (int32_t i = 0; i < node->note_count; i++)
        append_text(svg, "note", x, y + (2 + i) * TC_LINE_HEIGHT, node->notes[i]);
    append_strip(svg, node, box);
    tc_text_printf(svg, "</g>\n");
}

void tc_append_svg(tc_text *text, const tc_drawing *drawing, const char *title) {
    tc_picture picture = tc_lay_out(drawing, text->arena);
    const char *headings[] = {title, drawing->omission};
    int heading_count = drawing->omission ? 2 : 1;
    for (int i = 0; i < heading_count; i++) {
        int needed = tc_line_width(headings[i]) + 2 * INDENT;
        picture.width = needed > picture.width ? needed : picture.width;
    }
    int top = INDENT + heading_count * HEADING_HEIGHT;
    tc_text_printf(text,
                   "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"graph\" width=\"%d\" "
                   "height=\"%d\">\n<style>\n%s</style>\n"
                   "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                   picture.width, top + picture.height, tc_graph_style);
    for (int i = 0; i < heading_count; i++)
        append_text(text, i ? "note" : "name", INDENT, (i + 1) * HEADING_HEIGHT, headings[i]);
    tc_text_printf(text, "<g transform=\"translate(0 %d)\">\n", top);
    for (int32_t i = 0; i < drawing->node_count; i++)
        append_node(text, &drawing->nodes[i], &picture.boxes[i]);
    tc_text_printf(text, "</g>\n</svg>\n");
}
