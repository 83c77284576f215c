"""A user's own files: tables, arrays and image folders. Nothing here unpickles."""
