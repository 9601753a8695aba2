channels: [conda-forge]
dependencies: [python=3.11, mypy, numpy, ruff]
