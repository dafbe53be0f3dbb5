"""The default tracker on a stream. `tracker` is the interface and `loop` the filter."""
