# Checks the types of the report's script.
channels: [conda-forge]
dependencies:
  - typescript=5.9.3
  - nodejs=24.16.0
