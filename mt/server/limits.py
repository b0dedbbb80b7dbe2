"""The limits that keep any client from exhausting the server. docs/serving.md lists them."""

CHARACTERS = 50_000  # in all the texts of one request. Two cores need about 20 s for these, as long as Weblate waits.
TEXTS = 500  # in one request
ALTERNATIVES = 9  # for each text
BODY_BYTES = 1_000_000  # enough for CHARACTERS, as JSON or a form may take 12 bytes for one character
HEAD_BYTES = BODY_BYTES  # for the URL and the headers, as the text may be sent in the URL's query
BODY_SECONDS = 120  # for a body to arrive

CONNECTIONS = 1_000  # that are open at once
IDLE_SECONDS = 10  # after which a connection that sends no request is closed

UPLOAD_BYTES = 20_000_000  # This is generous because most of a Word file is pictures.
PROSE_CHARACTERS = 1_000_000  # in an upload that is all to be translated, which is enough for a long novel
OTHER_CHARACTERS = 4_000_000  # in an upload that also has times, keys or finished translations, and in HTML with tags
TAGS_AND_LINES = 500_000  # in an upload. Parsing needs up to 1 kB for each.

SHORT_CHARACTERS = 2_000  # A request with more goes to the queue for long requests.
WAITING_REQUESTS = 256  # in the queue for short requests
WAITING_LONG = 8  # in each of the queues for long requests and for documents, counting the job that is running
# A request waits this long for room in a full queue. Weblate gives up first, which is harmless. A 429 would make it
# switch the service off for 30 minutes.
ROOM_SECONDS = 30

DOWNLOAD_SECONDS = 600  # how long a translated document is kept
DOWNLOADS = 200  # translated documents that are kept at once
DOWNLOAD_BYTES = 200_000_000  # in all those documents
