"""The API's messages, generated from proto/kernelgate/v1/ by scripts/generate-python."""
