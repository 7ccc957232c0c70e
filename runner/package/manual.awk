# Turns cli/help.txt into the man page, so that the two cannot differ.
# usage: awk -v version=VERSION -v page=OUTPUT -f manual.awk help.txt

function put(line) {
    print line >page
}

function escaped(text,    i, c, result) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        result = result (c in escapes ? escapes[c] : c)
    }
    return "\\&" result
}

# Placeholders, which are in capitals, go into italics.
function styled(term,    result) {
    while (match(term, /[A-Z]+/)) {
        result = result "\\fB" escaped(substr(term, 1, RSTART - 1))
        result = result "\\fI" substr(term, RSTART, RLENGTH)
        term = substr(term, RSTART + RLENGTH)
    }
    return result "\\fB" escaped(term) "\\fR"
}

function heading(title,    comma) {
    section = title
    if (title ~ /^(Usage|Examples|Exit status)$/) {
        put(".SH " (title == "Usage" ? "SYNOPSIS" : toupper(title)))
        return
    }
    if (!has_options++)
        put(".SH OPTIONS")
    comma = index(title, ", ") # a heading that wraps would look like an option
    put(".SS " escaped(comma ? substr(title, 1, comma - 1) : title))
    if (comma)
        put(escaped(toupper(substr(title, comma + 2, 1)) substr(title, comma + 3)) ":")
}

# A term ends at two spaces. That of an option ends with its placeholders, since one space may do.
function item(line,    end, rest) {
    if (match(line, /^--[a-z-]+( [A-Z][^ a-z]*)* /))
        end = RLENGTH
    else
        end = index(line "  ", "  ")
    put(".TP")
    put(styled(substr(line, 1, end - 1)))
    rest = substr(line, end)
    sub(/^ +/, "", rest)
    if (rest != "")
        put(escaped(rest))
}

BEGIN {
    escapes["\\"] = "\\e"
    escapes["-"] = "\\-"
    escapes["'"] = "\\(aq"
    escapes["\""] = "\\(dq"
    escapes["`"] = "\\(ga"
    escapes["^"] = "\\(ha"
    escapes["~"] = "\\(ti"
    put(".TH CONFORMANCE\\-RUNNER 1 \"\" \"tensor\\-conformance " version "\"")
    put(".nh\n.ad l\n.SH NAME")
}

NR == 1 {
    sub(/\.$/, "")
    put("conformance\\-runner \\- " tolower(substr($0, 1, 1)) substr($0, 2))
    next
}

/^[^ ]/ {
    pending = pending (pending == "" ? "" : " ") $0
    if (sub(/:$/, "", pending)) {
        heading(pending)
        pending = ""
    }
    next
}

pending != "" {
    put(".PP\n" escaped(pending))
    pending = ""
}

/^  [^ ]/ && section == "Examples" {
    put(".TP\n" escaped(substr($0, 3)))
    next
}

/^  [^ ]/ {
    item(substr($0, 3))
    next
}

sub(/^ +/, "") {
    put(escaped($0))
}

END {
    if (pending != "")
        put(".PP\n" escaped(pending))
    put(".SH FILES\nEach is below the prefix that holds \\fIbin/conformance\\-runner\\fR.")
    put(".TP\n.I share/doc/tensor\\-conformance/README.md\nthe start of the manual and the spec")
    put(".TP\n.I share/tensor\\-conformance/\nthe cases, the schemas, known failures and a template")
    put(".TP\n.I include/tc/backend.h\nthe ABI of a backend")
}
