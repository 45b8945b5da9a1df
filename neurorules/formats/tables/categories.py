from neurorules.formats.tables.kinds import as_category, boolean_spellings  # noqa: F401
