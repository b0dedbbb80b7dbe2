from formats.filling import fill, seen


def test_webvtt():
    source = (
        "WEBVTT\nLanguage: en\n\nSTYLE\n::cue { color: red }\n\nNOTE a dog\n\ndog\n00:01.000 --> 00:02.000 line:0\n"
        "<v.loud Red O'Dog>The dog\n\n00:02.000 --> 00:03.000\n"
        "<v.loud Red O'Dog>sees a cat.\n<v Cat>A dog &amp; a cat.\n"
    )
    written = source.replace(": en", ": de").replace("The dog", "Der Hund").replace("sees a cat", "sieht ein Katze")
    assert fill(source, "vtt") == written.replace("A dog &amp; a cat", "Ein Hund &amp; ein Katze")
    assert "The dog sees a cat." in seen(source, "vtt")


def test_another_voice_begins_another_sentence():
    cues = "WEBVTT\n\n00:01.000 --> 00:02.000\n<v A>the dog\n\n00:02.000 --> 00:03.000\n<v B>the cat\n"
    assert seen(cues, "vtt") == ["the cat", "the dog"]
