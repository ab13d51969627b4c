"""Having a language model write candidates, and having each one checked."""
