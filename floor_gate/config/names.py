"""Names that are needed before the config's models are loaded."""

CONFIG_NAME, PYPROJECT = "floor-gate.toml", "pyproject.toml"
FILE_KEYS = ("files", "key_file", "label_file")
