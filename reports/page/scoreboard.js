// Folds and filters the scoreboard's table of ops. Without it, the page shows every row.
"use strict";

const byId = id => document.getElementById(id);

const ops = [...byId("ops").tBodies].map(body => {
    const whole = body.rows[0];
    const button = document.createElement("button");
    const op = {body, button, name: whole.cells[0].textContent};
    button.append(...whole.cells[0].childNodes);
    button.onclick = () => unfold(op, !body.classList.contains("open"));
    whole.cells[0].append(button);
    return op;
});

function unfold(op, open) {
    op.button.setAttribute("aria-expanded", open);
    op.body.classList.toggle("open", open);
}

function unfoldAll() {
    for (const op of ops)
        unfold(op, byId("dtypes").checked);
}

function filter() {
    const wanted = byId("op").value.trim().toLowerCase();
    for (const {body, name} of ops)
        body.hidden = !name.toLowerCase().includes(wanted) ||
                      (byId("differing").checked && !body.classList.contains("differs"));
    const listed = ops.filter(op => !op.body.hidden).length;
    byId("listed").textContent = `${listed} of ${ops.length} ops. Choose one to see its dtypes.`;
}

byId("op").oninput = byId("differing").onchange = filter;
byId("dtypes").onchange = unfoldAll;
byId("choices").hidden = false;
unfoldAll();
filter();

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
    const folded = [...document.querySelectorAll("details:not([open])")];
    folded.forEach(details => details.open = true);
    addEventListener("afterprint", () => folded.forEach(details => details.open = false),
                     {once: true});
});
