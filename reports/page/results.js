// The embedded report.json, and what follows from its cases.
"use strict";

const DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16",
                "float32", "float64", "complex64", "complex128"];

// The JSON's statuses, worst first, and the passes that the SDK answered as a kind of their own.
const KINDS = {
    crash: {tone: "failed", label: "crashed"},
    timeout: {tone: "failed", label: "timed out"},
    fail: {tone: "failed", label: "failed"},
    xpass: {tone: "failed", label: "passed unexpectedly"},
    xfail: {tone: "waived", label: "failed as waived"},
    unsupported: {tone: "unsupported", label: "unsupported"},
    pass: {tone: "passed", label: "passed"},
    sdk: {tone: "sdk", label: "answered by the SDK"},
};

const MOST_BUDGET_USED = 1000; // as in tc/report.h

let report, byKind, worstFirst, presentKinds;

async function inflated(base64) {
    const text = atob(base64), bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++)
        bytes[i] = text.charCodeAt(i);
    return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
}

function takeReport(json) {
    report = JSON.parse(json);
    byKind = Object.fromEntries(Object.keys(KINDS).map(kind => [kind, []]));
    for (const entry of report.cases) {
        entry.kind = entry.status === "pass" && entry.checked_by === "sdk" ? "sdk" : entry.status;
        byKind[entry.kind].push(entry);
    }
    worstFirst = Object.values(byKind).flat();
    presentKinds = Object.keys(KINDS).filter(kind => byKind[kind].length);
}

const opOf = use => use.slice(0, use.lastIndexOf(":"));
const dtypeOf = use => use.slice(use.lastIndexOf(":") + 1);

// A case that went wrong at one op says nothing, good or bad, about its others.
function toneAt(entry, use) {
    const elsewhere = entry.status !== "pass" && entry.blamed && !entry.blamed.includes(use);
    return elsewhere ? "unsettled" : KINDS[entry.kind].tone;
}

// The largest share of the budget among the chosen uses of a case, or -1 if they have none.
function budgetUsed(entry, isChosen) {
    return (entry.budget_used ?? []).reduce(
        (most, share, i) => share !== null && isChosen(entry.uses[i]) ? Math.max(most, share) : most,
        -1);
}

// Only an exact result reads 0%, and only a wrong one is given as a multiple.
function shareText(share) {
    if (share >= MOST_BUDGET_USED)
        return `≥${MOST_BUDGET_USED}×`;
    if (share > 1)
        return `${share < 10 ? (Math.ceil(10 * share) / 10).toFixed(1) : Math.round(share)}×`;
    return share > 0 && share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;
}
