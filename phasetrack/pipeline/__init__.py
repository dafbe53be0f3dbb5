"""From settings to tracks, in cached stages: source, excerpt, modes and tracking."""
