"""Refusals that users see. Each interface turns them into its own form: a status, an exit code, a message."""


class Refusal(Exception):
    status = 400

    def __init__(self, message: str, *, field: str = "") -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.message = message
        self.field = field

    def details(self) -> dict[str, object]:
        """More keys for the JSON body."""
        return {}


class BadInput(Refusal):
    status = 422


class TooLarge(Refusal):
    status = 413


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409
