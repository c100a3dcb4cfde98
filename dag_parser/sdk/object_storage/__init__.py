"""`ObjectStoragePath`, a path on any file system of fsspec. Start at `path`."""
