"""An outline as text or as a document."""
