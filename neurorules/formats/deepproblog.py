from neurorules.formats.problog.checking import check_deepproblog  # noqa: F401
from neurorules.formats.problog.deepproblog import to_deepproblog  # noqa: F401
