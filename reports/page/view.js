// What the reader has chosen to see. It is kept after the # of the address, so a link restores it.
"use strict";

const CASE_FILTERS = ["search", "status", "diagnosis", "op", "dtype", "blamed", "waiver", "case"];
const LIST_KEYS = [...CASE_FILTERS, "order"], MATRIX_KEYS = ["ops", "only", "cells"];
const CONTROLS = ["search", "status", "diagnosis", "order", ...MATRIX_KEYS]; // their elements' ids

const blank = keys => Object.fromEntries(keys.map(key => [key, ""]));

let view = {}; // has a string for each key, once the page is drawn

const addressOf = chosen => `#${new URLSearchParams(Object.entries(chosen).filter(([, value]) => value))}`;

// Draws again only the parts that the change touches.
function applyView(changes) {
    const before = view, differs = keys => keys.some(key => view[key] !== before[key]);
    view = {...view, ...changes};
    for (const key of CONTROLS)
        if (byId(key).value !== view[key])
            byId(key).value = view[key];
    if (differs(MATRIX_KEYS))
        showOps();
    if (differs([...MATRIX_KEYS, "op", "dtype"]))
        markChosenCell();
    if (differs(LIST_KEYS))
        showCases();
}

function setView(changes) {
    applyView(changes);
    history.replaceState(null, "", addressOf(view));
}

// Goes to the list with just this filter. Back returns to what was shown before.
function listCases(filter) {
    const from = location.hash;
    applyView({...blank(LIST_KEYS), ...filter});
    const top = scrollY;
    goTo(byId("case-list"));
    if (addressOf(view) !== (from || "#")) {
        history.replaceState({top}, "");
        history.pushState(null, "", addressOf(view));
    }
}

function followAddress() {
    const given = new URLSearchParams(location.hash.slice(1));
    applyView(Object.fromEntries([...LIST_KEYS, ...MATRIX_KEYS].map(key => [key, given.get(key) ?? ""])));
    if (history.state)
        scrollTo(0, history.state.top);
    else if (LIST_KEYS.some(key => view[key]))
        goTo(byId("case-list"));
    else if (MATRIX_KEYS.some(key => view[key]))
        goTo(byId("op-list"));
}

function startView() {
    history.scrollRestoration = "manual";
    for (const key of CONTROLS)
        byId(key)[byId(key).matches("select") ? "onchange" : "oninput"] =
            event => setView({[key]: event.target.value});
    addEventListener("popstate", followAddress);
    addEventListener("keydown", event => {
        if (event.key === "/" && !event.target.matches("input") && !event.ctrlKey && !event.metaKey) {
            event.preventDefault();
            goTo(byId("case-list"));
            byId("search").focus();
        }
    });
    followAddress();
}
