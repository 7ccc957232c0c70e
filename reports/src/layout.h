/* Where the parts of a drawing go, in pixels. SVG files and the page both draw from this. */
#ifndef TC_LAYOUT_H
#define TC_LAYOUT_H

#include <tc/drawing.h>

/* A box holds lines of text above a strip of equal cells, one per entry. page/graph.js has these
 * numbers too. */
enum { TC_LINE_HEIGHT = 16, TC_BOX_PADDING = 6, TC_STRIP_HEIGHT = 18 };

typedef struct tc_box {
    int x, y, width, height;
    const char **paths; /* per entry: its arrow as SVG path data, or NULL */
} tc_box;

typedef struct tc_picture {
    int width, height;
    tc_box *boxes; /* per node */
} tc_picture;

tc_picture tc_lay_out(const tc_drawing *drawing, tc_arena *arena);
/* Enough for a line, once printable, in a monospace font of 12 pixels. */
int tc_line_width(const char *line);

#endif
