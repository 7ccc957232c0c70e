// Draws a mismatch's "map": where in the output the wrong elements lie.
"use strict";

const MAP_BINS = 32, MAP_EDGE = 4; // as in tc/error_map.h
const MAP_GAP = 5;                 // pixels between the bins of single indices and the others

// The rule of src/map.c.
function binStart(size, bin) {
    if (size <= MAP_BINS || bin <= MAP_EDGE)
        return bin;
    if (bin >= MAP_BINS - MAP_EDGE)
        return size - (MAP_BINS - bin);
    return MAP_EDGE + Math.floor((bin - MAP_EDGE) * (size - 2 * MAP_EDGE) / (MAP_BINS - 2 * MAP_EDGE));
}

// An axis in pixels. Its cells are as large as `room` allows, from `least` to `most`.
function mapScale({name, size}, room, least, most) {
    const count = Math.min(size, MAP_BINS), bins = [...Array(count).keys()];
    const cell = Math.max(least, Math.min(most, Math.floor(room / count)));
    const gaps = bin => size > MAP_BINS ? (bin >= MAP_EDGE) + (bin >= MAP_BINS - MAP_EDGE) : 0;
    const at = bin => bin * cell + MAP_GAP * gaps(bin);
    const describe = bin => {
        const first = binStart(size, bin), last = binStart(size, bin + 1) - 1;
        return first === last ? `${name} ${first}` : `${name}s ${first} to ${last}`;
    };
    return {size, count, cell, at, describe, length: at(count - 1) + cell,
            binOf: index => bins.findLast(bin => binStart(size, bin) <= index),
            binAt: pixel => bins.findLast(bin => at(bin) <= pixel) ?? 0};
}

const shadeText = shade =>
    ({".": "right", "9": "wrong", "?": "not judged"})[shade] ?? `up to ${shade} in 8 wrong`;

// One path for each shade, however many cells there are.
function mapCells(rows, down, across) {
    const paths = new Map(), width = across.cell - 1, height = down.cell - 1;
    rows.forEach((row, y) => [...row].forEach((shade, x) => {
        const outline = shade === "?" ? `m0 ${height}l${width} ${-height}` : `h${width}v${height}h${-width}z`;
        paths.set(shade, `${paths.get(shade) ?? ""}M${across.at(x)} ${down.at(y)}${outline}`);
    }));
    return [...paths].map(([shade, d]) => shade === "." || shade === "?"
        ? shape("path", {class: shade === "." ? "right" : "unjudged", d})
        : shape("path", {class: "wrong", d, "fill-opacity": shade === "9" ? 1 : 0.38 + 0.05 * shade}));
}

function mapLabels(down, across) {
    const label = (index, x, y, anchor) => shape("text", {x, y, "text-anchor": anchor}, String(index));
    const below = down.length + 12, middle = down.cell / 2 + 3;
    return [label(0, 0, below, "start"), label(across.size - 1, across.length - 1, below, "end"),
            down.size > 1 && [label(0, -5, middle, "end"),
                              label(down.size - 1, -5, down.at(down.count - 1) + middle, "end")]];
}

// `worst` is the element's index on the two axes.
function mapFigure(caption, rows, down, across, [row, column]) {
    const left = down.size > 1 ? 7 * String(down.size - 1).length + 6 : 0;
    const width = left + across.length, height = down.length + 16;
    const tip = shape("title", {}, caption);
    const ring = column >= 0 && shape("circle", {
        class: "worst", r: Math.max(2.5, Math.min(down.cell, across.cell) / 5),
        cx: across.at(across.binOf(column)) + (across.cell - 1) / 2,
        cy: down.at(down.binOf(row)) + (down.cell - 1) / 2});
    const picture = shape("svg", {width, height, viewBox: `${-left} 0 ${width} ${height}`, role: "img",
                                  "aria-label": caption},
                          tip, mapCells(rows, down, across), ring, mapLabels(down, across));
    picture.onpointermove = ({clientX, clientY}) => {
        const point = new DOMPoint(clientX, clientY).matrixTransform(picture.getScreenCTM().inverse());
        const y = down.binAt(point.y), x = across.binAt(point.x);
        tip.textContent = `${joined(", ", down.size > 1 && down.describe(y), across.describe(x))}: ` +
                          shadeText(rows[y][x]);
    };
    return make("figure", make("figcaption", caption), picture);
}

// A plane of two axes, and a strip for each other axis that is longer than 1.
function errorMap({map: {axes, rows, down, across}, index}) {
    const worst = (index?.match(/\d+/g) ?? []).map(Number);
    const title = d => `${axes[d].name}s${axes.length > 2 ? ` (axis ${d})` : ""}`;
    const plane = () => {
        const columns = mapScale(axes[across], 448, 14, 26);
        return mapFigure(`${title(down)} down, ${title(across)} across`, rows,
                         mapScale(axes[down], 224, 8, columns.cell), columns, [worst[down], worst[across]]);
    };
    const strips = axes.map((axis, d) => axis.size > 1 && d !== down && d !== across && mapFigure(
        title(d), [axis.bins], mapScale({size: 1}, 0, rows ? 16 : 26, 26),
        mapScale(axis, rows ? 288 : 576, 9, 26), [0, worst[d]]));
    const shades = axes.filter((_, d) => strips[d]).map(axis => axis.bins).concat(rows ?? []).join("");
    const keys = [["right", "right"], ["wrong", "wrong"], /[1-8]/.test(shades) && ["partly", "partly wrong"],
                  shades.includes("?") && ["unjudged", "not judged"], ["worst", "the worst element"]];
    return [make("div.map", rows && plane(), make("div", strips)),
            make("ul.legend.map-key",
                 keys.filter(Boolean).map(([key, words]) => make("li", make(`span.${key}`), words)),
                 axes.some(axis => axis.size > MAP_BINS) &&
                     make("li", `On a long axis, the ${MAP_EDGE} cells at each end are single indices.`))];
}
