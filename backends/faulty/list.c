/* Prints a line per quirk for `detect`: kind, name, tier, globs, phrase and source, with tabs
 * between. */
#include "quirk.h"

#include <stdio.h>

int main(void) {
    const tc_quirk *quirk;
    for (tc_quirk_kind kind = 0; kind < TC_QUIRK_KINDS; kind++)
        for (size_t i = 0; (quirk = tc_quirk_at(kind, i)); i++)
            printf("%s\t%s\t%s\t%s\t%s\t%s\n", tc_quirk_kind_names[kind], quirk->name,
                   quirk->tier ? quirk->tier : "quick", quirk->cases, quirk->about,
                   quirk->source ? quirk->source : "");
    return 0;
}
