// Draws a case's "graph": the picture, which the runner has laid out, and the lives of its nodes.
"use strict";

const LINE_HEIGHT = 16, BOX_PADDING = 6, STRIP_HEIGHT = 18; // as in src/layout.h

// ---- The picture, with the elements of src/svg.c ----

function entryCells({box: [, , width, height], next}) {
    const top = height - STRIP_HEIGHT, cell = width / next.length;
    return next.map(({label, path}, i) => [
        shape("path", {d: `M${i * cell} ${i ? height : top}V${top}h${cell}`}),
        shape("text", {class: path ? "entry" : "note", x: (i + .5) * cell, y: top + STRIP_HEIGHT / 2},
              label)]);
}

function nodeShapes(node) {
    const [x, y, width, height] = node.box;
    const style = node.undefined ? " undefined" : "";
    const lines = [node.name, node.origin, ...node.notes ?? []].map((line, i) => shape(
        "text", {class: ["name", "origin"][i] ?? "note", x: width / 2,
                 y: BOX_PADDING + (i + .5) * LINE_HEIGHT}, line));
    return [
        node.next.filter(entry => entry.path)
            .map(entry => shape("path", {class: `edge${style}`, d: entry.path})),
        shape("g", {class: `node${style}${node.at_fault ? " at-fault" : ""}`,
                    transform: `translate(${x} ${y})`},
              shape("rect", {width, height, rx: 6}), lines, entryCells(node))];
}

function graphPicture(graph) {
    const [width, height] = graph.size;
    const picture = shape("svg", {class: "graph", width, height, viewBox: `0 0 ${width} ${height}`,
                                  "aria-label": "The backward graph"},
                          graph.nodes.map(nodeShapes));
    return [make("div.figure", picture), graph.omission && make("p.omission", graph.omission),
            make("p.hint", "The cells under a node are its next_functions, in order.")];
}

// ---- The lives ----

// What the backend did with a node, against the model: [tone, words].
function observation({born, may_free, must_free, observed, freed}, until, failure) {
    if (!observed)
        return ["unsettled", born > until ? "not reached" : "not observed"];
    if (freed) {
        const fault = freed < may_free ? ", too early" : freed > must_free ? ", too late" : "";
        return [fault ? "failed" : "passed", `freed at ${freed}${fault}`];
    }
    // Any other failure may have cut the last step short, before it let go of the node.
    const overdue = until > must_free || (until === must_free && failure?.diagnosis === "leak");
    return [overdue ? "failed" : "unsettled", `still alive at ${until}`];
}

function lifeRow(node, graph, failure) {
    const {born, may_free, must_free, observed, freed} = node.life;
    const columnOf = step => graph.steps.findIndex(([number]) => number === step);
    // A bar runs between the middles of two columns.
    const bar = (selector, from, to) => {
        const element = make(selector), percent = 100 / graph.steps.length;
        element.style.left = `${(columnOf(from) + .5) * percent}%`;
        element.style.width = `${(columnOf(to) - columnOf(from)) * percent}%`;
        return element;
    };
    const [tone, seen] = observation(node.life, graph.observed_until, failure);
    const demand = may_free === must_free ? `at ${must_free}` : `from ${may_free} to ${must_free}`;
    const track = make(
        "td.track", bar("span.held", born, may_free),
        may_free < must_free && bar("span.optional", may_free, must_free),
        observed && bar(freed ? "span.seen.freed" : "span.seen", born, freed ?? graph.observed_until));
    track.colSpan = graph.steps.length;
    track.title = `born at step ${born}`;
    const heading = make("th", code(node.name), make("small", node.origin));
    heading.scope = "row";
    return make(`tr.${tone}${node.at_fault ? ".at-fault" : ""}`, heading, track,
                make("td.words", make("small", `to be freed ${demand}`), make("span", seen)));
}

function graphLives(graph, failure) {
    const headings = graph.steps.map(([step, label]) => Object.assign(
        make(step === failure?.step ? "th.failing" : "th", make("b", `${step}`), make("small", label)),
        {scope: "col", title: label}));
    const head = make("thead", make("tr", make("td", "Step"), headings, make("td")));
    const oldestFirst = graph.nodes.map(node => lifeRow(node, graph, failure)).reverse();
    const table = make("table.lives", head, make("tbody", oldestFirst));
    table.style.setProperty("--steps", graph.steps.length);
    const keys = [["held", "must be alive"], ["optional", "may be freed"],
                  ["seen", "alive in the backend"], ["seen.freed", "freed by it"]];
    return [make("div.figure", table),
            make("ul.keys.hint", keys.map(([key, words]) => make("li", make(`span.${key}`), words)))];
}

// Scrolls the figures that do not fit to the node at fault and the step that failed.
function revealFault(detail) {
    for (const mark of detail.querySelectorAll(".at-fault, .failing")) {
        const figure = mark.closest(".figure");
        const outer = figure.getBoundingClientRect(), inner = mark.getBoundingClientRect();
        const offset = (start, size) => inner[start] - outer[start] - (outer[size] - inner[size]) / 2;
        figure.scrollBy(mark.matches("tr") ? 0 : offset("x", "width"),
                        mark.matches("th") ? 0 : offset("y", "height"));
    }
}
