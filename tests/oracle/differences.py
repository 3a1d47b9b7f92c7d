"""Where wick differs from PyTorch on purpose. Each entry gives its reason."""

from judging import allow
