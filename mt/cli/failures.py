"""One message for each failure that any part of a command may meet."""

import errno
import tempfile

from mt.errors import MtError, is_out_of_memory

OUT_OF_MEMORY = (
    "There is not enough memory. Close other programs, or ask for less: a smaller model (-c tiny), "
    "a smaller --batch-size or --beam, or a part of the file."
)


def explain(error: Exception) -> str | None:
    """None for a fault of mt's own, whose traceback is worth reporting."""
    if isinstance(error, MtError):
        return str(error)
    if is_out_of_memory(error) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return OUT_OF_MEMORY
    if isinstance(error, UnicodeEncodeError) and error.reason == "surrogates not allowed":
        return f"{error.object[:80]!a} is not valid UTF-8. Give the name or the text in that encoding."
    if not isinstance(error, OSError):
        return None
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        place = error.filename or f"the output, or the temporary files in {tempfile.gettempdir()} (see TMPDIR),"
        return f"The disk is full: {place} could not be written. Free some space, and run the same command again."
    return f"{error.filename}: {error.strerror}." if error.filename else str(error)
