"""The spec format as pydantic models: the one definition, from which the JSON Schemas are generated."""
