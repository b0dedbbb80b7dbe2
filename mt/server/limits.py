"""What the server refuses, so that no client can exhaust it. docs/serving.md lists these."""

CHARACTERS = 50_000  # in all the texts of one request. Two cores need about 20 s, as long as Weblate waits.
TEXTS = 500  # in one request
ALTERNATIVES = 9  # for each text
BODY_BYTES = 1_000_000  # room for those characters, at the 12 bytes that JSON or a form may take for one
HEAD_BYTES = BODY_BYTES  # of the address and the headers, as a query may hold the text
BODY_SECONDS = 120  # for a body to arrive

UPLOAD_BYTES = 20_000_000  # most of a Word file is its pictures
DOCUMENT_CHARACTERS = 1_000_000  # to translate in one upload: a long novel

SHORT_CHARACTERS = 2_000  # a request with more waits apart from the short ones
WAITING_REQUESTS = 256  # short ones
WAITING_CHARACTERS = 50_000  # in those
WAITING_LONG = 8  # long requests, with the one in hand. So many documents may wait too.

DOWNLOAD_SECONDS = 600  # for which a translated document is kept
DOWNLOADS = 200  # kept at once
DOWNLOAD_BYTES = 200_000_000  # in those
