"""Reads a JSON Schema and then a document a line, and prints each one's fault or an empty line."""

import json
import sys

from jsonschema import Draft7Validator
from jsonschema.exceptions import best_match

schema = json.loads(sys.stdin.readline())
Draft7Validator.check_schema(schema)
validator = Draft7Validator(schema)
for line in sys.stdin:
    fault = best_match(validator.iter_errors(json.loads(line)))
    print(f"{list(fault.absolute_path)}: {fault.message}" if fault else "")
