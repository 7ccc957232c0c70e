// What the page is built with. The strings of a report only ever become text nodes.
"use strict";

// Worst first. A sign says what the colour says.
const TONES = {
    failed: {sign: "✕", label: "failed"},
    waived: {sign: "!", label: "known failure"},
    unsupported: {sign: "∅", label: "unsupported"},
    passed: {sign: "✓", label: "passed"},
    sdk: {sign: "◇", label: "answered by the SDK"},
    unsettled: {sign: "?", label: "stopped at another op"},
};

const byId = id => document.getElementById(id);
const numbers = new Intl.NumberFormat("en-US");
const number = value => numbers.format(value);
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (items, valueOf) => items.reduce((total, item) => total + (valueOf(item) ?? 0), 0);
const joined = (separator, ...parts) => parts.filter(Boolean).join(separator);

function groupBy(items, keyOf) {
    const groups = new Map();
    for (const item of items) {
        const key = keyOf(item);
        (groups.get(key) ?? groups.set(key, []).get(key)).push(item);
    }
    return groups;
}

// An element from "tag.class.class". Children that are absent or false are left out.
function make(selector, ...children) {
    const [tag, ...classes] = selector.split(".");
    const element = document.createElement(tag);
    if (classes.length)
        element.className = classes.join(" ");
    element.append(...children.flat().filter(Boolean));
    return element;
}

function shape(tag, attributes, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes))
        element.setAttribute(name, value);
    element.append(...children.flat(Infinity).filter(Boolean));
    return element;
}

function button(selector, onclick, ...children) {
    return Object.assign(make(selector, ...children), {type: "button", onclick});
}

// For the pointer and for a screen reader.
const labelled = (element, title) => Object.assign(element, {title, ariaLabel: title});

const sign = tone => Object.assign(make("span.sign", TONES[tone].sign), {ariaHidden: "true"});
const code = text => text && make("code", text);

// The spec puts code between backticks.
const withCode = text => text.split("`").map((piece, i) => i % 2 ? code(piece) : piece);

// A command's words, which a line then does not break at their hyphens.
const unbroken = command =>
    command.split(/( )/).map(word => word === " " ? word : make("span.word", word));

// The terms and values of a <dl>, without those that have no value.
function definitions(pairs) {
    return pairs.filter(([, value]) => value)
        .flatMap(([term, value]) => [make("dt", term), make("dd", value)]);
}

const PAGE_SIZE = 100;

// Fills `list` with `size` items, and gives it a button for a page more while some are left.
// `onShown` gets the number drawn so far. Returns a function that draws the rest.
function paged(list, items, draw, size, onShown = () => {}) {
    const show = count => {
        const start = list.childElementCount;
        for (const item of items.slice(start, start + count))
            list.append(draw(item));
        const left = items.length - list.childElementCount;
        more.hidden = !left;
        more.replaceChildren(make("span.on-screen", left > PAGE_SIZE ? `Show ${PAGE_SIZE} of ` : "Show "),
                             `${number(left)} more`);
        onShown(list.childElementCount);
        return list.children[start];
    };
    const more = button("button.link.more", () => {
        const first = show(PAGE_SIZE);
        (first.querySelector("summary, button") ?? first).focus();
    });
    if (list.nextElementSibling?.matches(".more"))
        list.nextElementSibling.remove();
    list.replaceChildren();
    list.after(more);
    show(size);
    return () => show(items.length);
}

// ---- A table of buttons, which takes one stop of the Tab key ----

const GRID_MOVES = {ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0],
                    Home: [0, -1, Infinity], End: [0, 1, Infinity],
                    PageUp: [-1, 0, 10], PageDown: [1, 0, 10]};

// The button that many buttons away in one direction, or the last on the way.
function buttonBeyond(table, cell, [down, across, count = 1]) {
    let row = cell.parentElement.rowIndex, column = cell.cellIndex, found;
    while (count && (cell = table.rows[row += down]?.cells[column += across])) {
        const next = cell.querySelector("button");
        found = next ?? found;
        count -= next ? 1 : 0;
    }
    return found;
}

// Call it again when the rows change.
function moveByArrows(table) {
    const buttons = table.querySelectorAll("button");
    let stop = buttons[0];
    for (const element of buttons)
        element.tabIndex = element === stop ? 0 : -1;
    const moveStop = element => {
        if (!element)
            return;
        stop.tabIndex = -1;
        (stop = element).tabIndex = 0;
    };
    table.onclick = ({target}) => moveStop(target.closest("button"));
    table.onkeydown = event => {
        const cell = event.target.closest("td, th");
        if (!cell || !Object.hasOwn(GRID_MOVES, event.key) || event.altKey || event.metaKey)
            return;
        event.preventDefault();
        moveStop(buttonBeyond(table, cell, GRID_MOVES[event.key]));
        stop.focus();
    };
}

// Brings a section to the top, and the keyboard with it.
function goTo(section) {
    const heading = Object.assign(section.querySelector("h2"), {tabIndex: -1});
    heading.focus({preventScroll: true});
    section.scrollIntoView();
}
