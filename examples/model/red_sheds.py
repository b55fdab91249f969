"""A model in ten lines: whatever is much redder than it is green is a composite insulator."""

import numpy as np


def build(margin=0.06):
    """A torch module would do as well, with its weights loaded here."""

    def logits(images):  # 1 x 3 x height x width, from 0 to 1
        redness = images[:, 0] - images[:, 1]
        return np.stack([np.full_like(redness, margin), redness], axis=1)

    return logits
