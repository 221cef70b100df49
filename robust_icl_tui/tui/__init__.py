"""The terminal app."""

import os

# Textual reads these when it is imported. Each would send keys or screen text to a file or a port.
for _name in ("", "_DEBUG", "_DRIVER", "_LOG", "_PRESS", "_SCREENSHOT", "_SHOW_RETURN"):
    os.environ.pop(f"TEXTUAL{_name}", None)
