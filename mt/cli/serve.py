"""`mt serve`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from mt.cli.common import (
    ENSEMBLE_HELP,
    Columns,
    Device,
    Encoding,
    Engine,
    Glossary,
    Memory,
    NoCudaGraphs,
    Quantize,
    SourceLang,
    TargetLang,
)
from mt.errors import import_extra

EXTRA_MODULES = ("starlette", "uvicorn", "python_multipart", "py3langid")


def serve(
    models: Annotated[
        list[str],
        typer.Argument(metavar="MODEL", help=f"{ENSEMBLE_HELP} To serve more models, give MODEL several times."),
    ],
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS",
            help="The address to listen on. With the default, only this computer can connect. "
            "An address that others can reach, such as 0.0.0.0, needs an API key or --public.",
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The port to listen on. 0 chooses a free port.")
    ] = 5000,
    corrections: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.jsonl",
            help="Let users correct translations. Their corrections are kept in this file, and used at once.",
        ),
    ] = None,
    api_key_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A file with one API key on each line. Each client must send one of these keys. "
            "Default: the key in the environment variable MT_API_KEY, if that is set.",
        ),
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Let anyone who can reach the server use it without an API key.")
    ] = False,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Also accept requests for this host name, such as mt.example.org behind a proxy. "
            "It needs an API key or --public. Can be repeated.",
        ),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(
            metavar="URL",
            help="Let the pages of this website call the server (CORS), or '*' for all websites. Can be repeated.",
        ),
    ] = None,
    source_lang: SourceLang = None,
    target_lang: TargetLang = None,
    glossary: Glossary = None,
    memory: Memory = None,
    encoding: Encoding = None,
    columns: Columns = None,
    engine: Engine = "torch",
    quantize: Quantize = "none",
    device: Device = "auto",
    no_cuda_graphs: NoCudaGraphs = False,
) -> None:
    """Run a web server for browsers and translation tools.

    The server has a page for translating in a browser. It also has LibreTranslate's API, for tools such as Weblate and
    Subtitle Edit, and OPUS-CAT's API, for OmegaT, memoQ and Wordfast. It serves every direction of every model, and
    gives the same translations as mt translate.

    \b
    Examples:
      mt serve runs/de
      mt serve runs/de runs/more --glossary terms.csv --corrections corrections.jsonl
      mt serve runs/de --host 0.0.0.0 --api-key-file keys.txt
    """
    for module in EXTRA_MODULES:
        import_extra(module, "serve", "mt serve")
    from mt import console
    from mt.files.outputs import check_outputs
    from mt.formats.notices import listed
    from mt.server.access import Access
    from mt.server.catalogue import GlossaryAndMemory
    from mt.server.corrections import Corrections
    from mt.server.running import Server, address_of, listen, take_over_process
    from mt.server.site import open_site
    from mt.storage.locating import model_files
    from mt.translation.translator import Translator

    access = Access.checked(host, allow_host or [], allow_origin or [], api_key_file, public=public)
    check_outputs([corrections], [file for model in models for file in model_files(model)])
    corrections_file = Corrections(corrections) if corrections else None
    with listen(host, port) as listener:
        load = partial(
            Translator.load,
            engine=engine,
            quantize=quantize,
            device=device,
            cuda_graphs=not no_cuda_graphs,
            source_lang=source_lang,
            target_lang=target_lang,
        )
        translators = {model: load(model) for model in models}
        files = GlossaryAndMemory(glossary, memory or [], encoding, columns)
        site = open_site(translators, files, access, corrections_file)
        server = Server(site, listener)
        take_over_process(server)
        directions = listed([str(direction) for direction in site.catalogue.services])
        console.say(f"Serving {directions} at {address_of(listener)}")
        console.say("Open that address in a browser, or give it to your tool as a LibreTranslate server. Ctrl-C quits.")
        server.work()
