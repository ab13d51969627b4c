"""Tools that describe and clean a split. None of them changes a status."""
