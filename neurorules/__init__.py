"""Learn logic rules from data, run them, export them to ProbLog and compare them with the rules you know.

`__init__.pyi` lists the public names. Each is imported on first use, so that only learning waits for
torch or scikit-learn.
"""

import lazy_loader

from neurorules import display

display.Displayed.renderer = "neurorules.report.rendering:notebook_html"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
