"""Do neural networks have a sense of number and of fractions?

The public names are listed in ``__init__.pyi``. Each loads on first use, so that importing the
package does not import torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
