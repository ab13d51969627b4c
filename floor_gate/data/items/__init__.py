"""From the rows of tables to texts with labels."""
