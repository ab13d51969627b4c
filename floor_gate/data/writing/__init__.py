"""From changed items back to cells: the reverse of `items`."""
