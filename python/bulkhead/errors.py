"""The package's exceptions. A job that runs and fails raises none: its `Result` says what happened."""


class BulkheadError(Exception):
    """The base of the errors below."""


class RequestError(BulkheadError, ValueError):
    """The job is not valid, and did not run."""


class SharingError(BulkheadError, ValueError):
    """An array cannot be passed to a job, or back."""


class ServerError(BulkheadError):
    """The server cannot be started or reached, is full, or has ended."""
