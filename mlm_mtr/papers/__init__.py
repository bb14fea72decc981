"""The experiments of the two papers. Only `reproduce` is public."""

from mlm_mtr.papers.runner import reproduce

__all__ = ["reproduce"]
