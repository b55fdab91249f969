"""An inverted index: for each word, the frames that hold it."""

import numpy as np
from scipy.sparse import csr_array


class InvertedIndex:
    def __init__(self, vectors: csr_array) -> None:
        self._by_word = vectors.tocsc()

    def similarities(self, queries: csr_array) -> np.ndarray:
        """Score each query against each frame: 1 - |a - b| / 2 in L1, or the sum of min(a, b).

        Only the frames that share a word with a query are touched.
        """
        scores = np.zeros((queries.shape[0], self._by_word.shape[0]), np.float32)
        for row, first, last in zip(scores, queries.indptr, queries.indptr[1:], strict=False):
            postings = self._by_word[:, queries.indices[first:last]]
            weights = np.repeat(queries.data[first:last], np.diff(postings.indptr))
            row[:] = np.bincount(postings.indices, np.minimum(postings.data, weights), len(row))
        return scores
