"""`mt serve`."""

from pathlib import Path
from typing import Annotated

import typer

from mt.cli.options import Columns, Device, Encoding, Engine, Glossary, Memory, SourceLang, TargetLang
from mt.errors import import_extra

EXTRA_MODULES = ("starlette", "uvicorn", "python_multipart", "py3langid")


def serve(
    models: Annotated[
        list[str],
        typer.Argument(metavar="MODEL", help="Model folders, MarianMT folders or Hub names, or ensembles: a+b."),
    ],
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. Any but loopback needs a key, or --public.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 5000,
    glossary: Glossary = None,
    memory: Memory = None,
    corrections: Annotated[
        Path | None, typer.Option(metavar="FILE.jsonl", help="Add users' corrections to this file.")
    ] = None,
    api_key_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keys to require, one a line. Default: MT_API_KEY, if set.")
    ] = None,
    public: Annotated[bool, typer.Option("--public", help="Let others use it without a key.")] = False,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that it is reached by, as a proxy's. Repeatable.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="A site whose pages may call it, or '*'. Repeatable.")
    ] = None,
    engine: Engine = "torch",
    device: Device = "auto",
    source_lang: SourceLang = None,
    target_lang: TargetLang = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Serve models to a browser, and to translators' tools.

    It has a page at /, LibreTranslate's API for Weblate, Subtitle Edit and others, and OPUS-CAT's for OmegaT.
    Every direction of every model is served, with the same text as mt translate gives.

    \b
    Examples:
      mt serve runs/de
      mt serve runs/de runs/more --glossary terms.csv --corrections corrections.jsonl
      mt serve runs/de --host 0.0.0.0 --api-key-file keys.txt
    """
    for module in EXTRA_MODULES:
        import_extra(module, "serve", "mt serve")
    from mt import console
    from mt.engines.starting import start_engine
    from mt.files.outputs import check_outputs
    from mt.formats.notices import listed
    from mt.server.access import Access
    from mt.server.catalogue import Aids
    from mt.server.corrections import Corrections
    from mt.server.running import Server, address_of, listen, take_over_process
    from mt.server.starting import open_site
    from mt.storage.locating import model_files
    from mt.translation.translator import Translator

    access = Access.checked(host, allow_host or [], allow_origin or [], api_key_file, public=public)
    check_outputs([corrections], [file for model in models for file in model_files(model)])
    kept = Corrections(corrections) if corrections else None
    with listen(host, port) as listener:
        translators = {
            model: Translator(start_engine(model, engine, device), source_lang, target_lang) for model in models
        }
        site = open_site(translators, Aids(glossary, memory or [], encoding, columns), access, kept)
        server = Server(site, listener)
        take_over_process(server)
        directions = listed([str(direction) for direction in site.catalogue.services])
        console.say(f"Serving {directions} at {address_of(listener)}")
        console.say("Open that in a browser, or give it to your tool as a LibreTranslate server. Ctrl-C stops it.")
        server.work()
