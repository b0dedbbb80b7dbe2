from translation.scripted import ScriptedEngine, word_for_word

import mt


def fill(text, name, model=word_for_word, target="de", **arguments):
    translator = mt.Translator(ScriptedEngine(model, languages=("en", target)))
    return translator.translate_document(text.encode(), name, name="file", **arguments).content.decode()


def seen(text, name):
    """Return the sentences that the model is given for a document."""
    engine = ScriptedEngine()
    mt.Translator(engine).translate_document(text if isinstance(text, bytes) else text.encode(), name)
    return sorted(engine.seen)
