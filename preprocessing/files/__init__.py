"""Opening, writing, copying and downloading: the only code that knows where bytes live."""
