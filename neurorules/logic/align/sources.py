from neurorules.logic.align.interface import defines, rules  # noqa: F401
