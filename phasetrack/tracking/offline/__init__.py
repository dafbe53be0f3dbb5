"""The default tracker on a whole record. `tracker` runs the stages; `smoothing` orders the refinement."""
