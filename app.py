"""The dashboard, for a WSGI server: `gunicorn app:server`."""

from phasetrack.dashboard.application import create_app

app = create_app()
server = app.server
