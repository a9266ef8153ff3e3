"""The `gose` command. Modules import torch inside their commands, so that `--help` is instant."""
