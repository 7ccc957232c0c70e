// All that the report says about one case.
"use strict";

// ---- Its reproducer ----

// The words of a command that the runner has quoted.
const shellWords = command =>
    command.match(/"\$\(printf '[^']*'\)"|(?:[^\s'\\]|\\.|'[^']*')+/gs) ?? [];

// The command that repeats the case, less what ties it to the machine of the run.
function commandFor(name, repeat) {
    const local = ["--cases", "--tier", "--filter", "--out"];
    const words = shellWords(repeat ?? ""), kept = ["conformance-runner"];
    for (let i = 1; i < words.length; i += 2)
        if (!local.includes(words[i]))
            kept.push(words[i], words[i + 1]);
    return joined(" ", ...kept, "--cases", name);
}

function download(name, texts) {
    const href = URL.createObjectURL(new Blob(texts, {type: "application/json"}));
    Object.assign(make("a"), {href, download: name}).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function reproducerOf({id, failure: {reproducer: {texts, files}, repeat}}) {
    if (!texts.length)
        return "The case is too large for the page to hold. Send its own file.";
    const name = `${id.match(/[A-Za-z0-9_]+/g)?.join("-").slice(0, 100) ?? "case"}.json`;
    const save = () => download(name, texts.map(place => report.case_texts[place]));
    return make("div.reproducer", button("button.action.download.on-screen", save, "Download the case"),
                make("pre.command", unbroken(commandFor(name, repeat))),
                files ? make("p.needs", make("b", "It is not self-contained. "),
                             "It reads these files, which the page cannot hold. A relative path " +
                             "starts at the case file's folder: ", code(files.join(", ")))
                      : make("p.hint", "It needs only the runner and the backend, and gives the " +
                                       "same id and data."));
}

// ---- Its rows ----

const capitalised = text => text[0].toUpperCase() + text.slice(1);

function mismatchRows(mismatch) {
    return [
        ["Output", [code(mismatch.output),
                    ` (${number(mismatch.wrong)} of ${plural(mismatch.total, "element")} wrong)`]],
        ["Where", mismatch.where && [make("b.where", capitalised(mismatch.where)),
                                     ...mismatch.map ? errorMap(mismatch) : []]],
        ["Worst element", code(mismatch.index)],
        ["Expected", code(mismatch.expected)],
        ["Actual", code(mismatch.actual)],
        ["Allowed", code(mismatch.allowed)],
    ];
}

function failureRows(entry) {
    const {failure} = entry;
    const ruleText = Object.hasOwn(report.rules, failure.rule) ? report.rules[failure.rule] : "";
    return [
        ["Diagnosis", failure.diagnosis],
        [failure.step ? `Step ${failure.step}` : "Step", code(failure.call)],
        ...failure.mismatch ? mismatchRows(failure.mismatch) : [],
        ["Rule", failure.rule && [make("b", failure.rule), " ", ...withCode(ruleText)]],
        ["Worker log", failure.log && Object.assign(make("pre", failure.log), {tabIndex: 0})],
        ["Repeat", failure.repeat && make("pre.command", unbroken(failure.repeat))],
        ["Reproducer", failure.reproducer && reproducerOf(entry)],
    ];
}

function caseDetail(entry) {
    const blunt = entry.blunt ? `, ${number(entry.blunt)} of them blunt and not judged` : "";
    const modes = Object.entries(entry.modes ?? {}).map(([mode, status]) => `${mode}: ${status}`);
    const shares = (entry.budget_used ?? []).map(
        (share, i) => share !== null && `${entry.uses[i]} ${shareText(share)}`);
    return make("dl", definitions([
        ["Cause", entry.message],
        ["Varies", entry.varies],
        ["Waiver", entry.waiver],
        ...entry.failure ? failureRows(entry) : [],
        ["Purpose", entry.about],
        ["Graph", entry.graph && graphPicture(entry.graph)],
        ["Lives", entry.graph && graphLives(entry.graph, entry.failure)],
        ["Exercises", entry.uses.join(", ")],
        ["Blamed", entry.blamed?.join(", ")],
        ["Budget used", joined(", ", ...shares)],
        ["Modes", modes.join(", ")],
        ["Device", entry.device],
        ["Elements", entry.elements && number(entry.elements) + blunt],
        ["Link", Object.assign(make("a", "This case alone"), {href: addressOf({case: entry.id})})],
    ]));
}
