from importlib.util import find_spec

# These need the extra, which `make test-tfx` installs in an environment of its own.
collect_ignore_glob = [] if find_spec("tfx") else ["test_*.py"]
