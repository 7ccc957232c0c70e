/* A drawing in the DOT language. Graphviz does the layout. */
#include "writers.h"

/* Graphviz expands \N and its like even in an HTML label, after the entities. */
static void append_line(tc_text *dot, const char *string) {
    tc_text line = {dot->arena};
    tc_append_xml_line(&line, string);
    for (const char *at = tc_text_string(&line); *at; at++)
        tc_text_printf(dot, *at == '\\' ? "\\%c" : "%c", *at);
}

static void append_node(tc_text *dot, const tc_drawn_node *node, int32_t position) {
    tc_text_printf(dot,
                   "  n%d [label=<<table border=\"0\" cellborder=\"1\" cellspacing=\"0\" "
                   "cellpadding=\"4\"%s><tr><td colspan=\"%d\"%s><b>",
                   position, node->at_fault ? " color=\"#b3261e\" bgcolor=\"#fce9e7\"" : "",
                   node->entry_count ? node->entry_count : 1,
                   node->undefined ? " style=\"dashed\"" : "");
    append_line(dot, node->name);
    tc_text_printf(dot, "</b>");
    for (int32_t i = -1; i < node->note_count; i++) {
        tc_text_printf(dot, "<br/>");
        append_line(dot, i < 0 ? node->origin : node->notes[i]);
    }
    for (int32_t i = 0; i < node->entry_count; i++) {
        tc_text_printf(dot, "</td>%s<td port=\"e%d\">", i ? "" : "</tr><tr>", i);
        append_line(dot, node->entries[i].label);
    }
    tc_text_printf(dot, "</td></tr></table>>];\n");
}

void tc_append_dot(tc_text *text, const tc_drawing *drawing, const char *title) {
    tc_text_printf(text, "digraph backward {\n"
                         "  graph [fontname=monospace, labelloc=t, label=<");
    append_line(text, title);
    if (drawing->omission) {
        tc_text_printf(text, "<br/>");
        append_line(text, drawing->omission);
    }
    tc_text_printf(text, ">];\n  node [fontname=monospace, fontsize=10, shape=plain];\n");
    for (int32_t i = 0; i < drawing->node_count; i++)
        append_node(text, &drawing->nodes[i], i);
    for (int32_t i = 0; i < drawing->node_count; i++) {
        const tc_drawn_node *node = &drawing->nodes[i];
        for (int32_t j = 0; j < node->entry_count; j++)
            if (node->entries[j].target >= 0)
                tc_text_printf(text, "  n%d:e%d:s -> n%d%s;\n", i, j, node->entries[j].target,
                               node->undefined ? " [style=dashed]" : "");
    }
    tc_text_printf(text, "}\n");
}
