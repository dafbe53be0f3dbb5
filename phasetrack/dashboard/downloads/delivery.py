"""Answer a request for a file. It carries the view's values, so any server process can make the file afresh."""

import socket
from collections.abc import Callable
from tempfile import TemporaryFile
from typing import IO
from urllib.parse import quote

from dash import Dash
from flask import Response, request, send_file

from phasetrack.dashboard.addresses import address
from phasetrack.dashboard.jobs import AbandonedError
from phasetrack.dashboard.priority import give_way, presumed_quick
from phasetrack.dashboard.view import Values, View
from phasetrack.errors import InputError
from phasetrack.progress import reporting

MOST_REQUEST_BYTES = 2**18

# Writes the file for some checked values, and returns the name to save it under.
Maker = Callable[[Values, IO[bytes]], str]


def add_route(app: Dash, name: str, answer: Callable[[], Response]) -> None:
    """Serve POST /export/<name>, replying to an InputError with its message."""

    def guarded() -> Response:
        request.max_content_length = MOST_REQUEST_BYTES
        try:
            return answer()
        except InputError as error:
            return Response(str(error), 400, mimetype="text/plain")
        except AbandonedError:
            return Response(status=204)

    app.server.add_url_rule(address(f"/export/{name}"), f"export {name}", guarded, methods=["POST"])


def offer(app: Dash, view: View, name: str, make: Maker) -> None:
    """Serve the file that the menu's entry `name` asks for."""

    def answer() -> Response:
        if not isinstance(values := request.get_json(), dict):
            raise InputError("There is no result on the page to export yet.")
        # On disk, since a table can run to hundreds of megabytes. The response closes it, which deletes it.
        file = TemporaryFile()  # noqa: SIM115
        try:
            with presumed_quick(), reporting(_at_checkpoint):
                saved_as = make(view.checked(values), file)
        except Exception:
            file.close()
            raise
        file.seek(0)
        response = send_file(file, "application/octet-stream", as_attachment=True, download_name=saved_as)
        response.headers["X-File-Name"] = quote(saved_as)
        return response

    add_route(app, name, answer)


def _at_checkpoint(fraction: float) -> None:
    give_way()
    if _has_hung_up():
        raise AbandonedError


def _has_hung_up() -> bool:
    """Whether the browser has closed the request's connection, as far as the server can tell."""
    if connection := request.environ.get("gunicorn.socket"):
        try:
            return not connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except (OSError, ValueError) as error:  # or else there is nothing to read, or it is encrypted
            return isinstance(error, ConnectionError)
    return bool(request.environ.get("waitress.client_disconnected", bool)())
