"""From the bytes of a file, in any format, to a `Table`."""
