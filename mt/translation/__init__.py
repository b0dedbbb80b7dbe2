"""Texts and documents in, translations out.

This is the way of one sentence through the modules. ① and ② stand for the placeholder tokens of words, and ⟦ and ⟧
for the placeholder tokens of a pair of tags.

1. `translator` checks the call's options and starts a `pipeline`, which runs the other steps.
                            <p>The <b>dog</b> gives 25 balls to {name}.</p>
2. `memory/` looks the text up in the translation memories. If they have it, the model is not needed.
3. `preparation` finds the protected spans (`text/spans`) and the terms (`glossary`), and splits the text into
   sentences (`text/sentences`). What lies between the sentences, such as <p>, is set aside.
                            The <b>dog</b> gives 25 balls to {name}.
4. `masking` replaces the spans with placeholders, and writes the rest in the model's own `alphabet` and case
   (`truecasing`). Brackets and quotes that the model hardly knows count as tags (`enclosing`).
                            The ⟦ dog ⟧ gives 25 balls to ①.
5. `pipeline` tokenizes the sentence, and the engine searches for its translation.
                            Der ⟦ Hund ⟧ gibt ① 2 Bälle.
6. `pipeline` checks the terms and the numbers. 25 has become 2, so it masks the number too and tries again.
                            The ⟦ dog ⟧ gives ① balls to ②.
                            Der ⟦ Hund ⟧ gibt ② ① Bälle.
7. `repair` puts every span back exactly once, and `spacing` decides on the spaces around it.
                            Der <b>Hund</b> gibt {name} 25 Bälle.
8. `assembly` mends each closing sign, joins the sentences with what was set aside, and adds any reasons to check
   the result (`flags`).
                            <p>Der <b>Hund</b> gibt {name} 25 Bälle.</p>

`ui_strings` handles menu keys and ICU plurals in steps 3 and 8. `scoring` and `word_links` work on translations that
already exist.
"""
