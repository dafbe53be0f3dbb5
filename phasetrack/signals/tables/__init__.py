"""The general table reader: from text or arrays to columns, and from columns to a timed recording."""
