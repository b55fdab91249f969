"""An inverted index: for each word, the frames that hold it."""

import numpy as np
from scipy.sparse import csr_array


class InvertedIndex:
    def __init__(self, vectors: csr_array) -> None:
        self._by_word = vectors.tocsc()

    def similarities(self, queries: csr_array) -> np.ndarray:
        """Of each query to each frame: 1 - |a - b| / 2, which is the sum of min(a, b).

        Only the frames that share a word with a query are touched.
        """
        found = np.zeros((queries.shape[0], self._by_word.shape[0]), np.float32)
        for row, first, last in zip(found, queries.indptr, queries.indptr[1:], strict=False):
            holders = self._by_word[:, queries.indices[first:last]]
            asked = np.repeat(queries.data[first:last], np.diff(holders.indptr))
            row[:] = np.bincount(holders.indices, np.minimum(holders.data, asked), len(row))
        return found
