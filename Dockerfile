FROM python:3.11-slim

ENV PYTHONUNBUFFERED=1 \
    NUMBA_CACHE_DIR=/var/cache/phasetrack \
    PHASETRACK_UPLOAD_DIR=/var/lib/phasetrack \
    PHASETRACK_HOST=0.0.0.0 \
    PORT=8050

WORKDIR /app
COPY requirements.txt ./
RUN pip install --no-cache-dir --requirement requirements.txt \
    && useradd --create-home --uid 10001 phasetrack \
    && install --directory --owner phasetrack "$NUMBA_CACHE_DIR" "$PHASETRACK_UPLOAD_DIR"

COPY app.py gunicorn.conf.py ./
COPY assets assets
COPY phasetrack phasetrack

USER 10001
# Kernels are compiled for the building machine's CPU. On another kind, the container compiles again as it starts.
RUN ["python", "-m", "phasetrack.warming"]

EXPOSE 8050
# Unknown paths answer 200 with the page, so the probe reads the body.
HEALTHCHECK --interval=30s --timeout=5s --start-period=90s \
    CMD ["python", "-c", "import http.client, os; \
probe = http.client.HTTPConnection('127.0.0.1', int(os.environ['PORT'])); \
probe.request('GET', os.path.join('/', os.environ.get('PHASETRACK_PREFIX', ''), 'healthz')); \
assert probe.getresponse().read() == b'OK'"]
CMD ["gunicorn", "app:server"]
